// A lock has chosen the versions. What is left is to see which packages a target gets, and which file of each. The
// index is still asked, since it may have lost or replaced a file since the lock was made.

#include "resolve/locked.h"

#include <deque>

#include "model/try_parse.h"

namespace wheelgate {
namespace {

class LockReader {
 public:
  LockReader(const Manifest& lock, const Installer& installer, const Catalog& catalog, Wants& wants)
      : lock_(lock), installer_(installer), environment_(installer.environment()), catalog_(catalog), wants_(wants) {}

  std::map<std::string, Pick> read() && {
    if (lock_.kind == Manifest::Kind::graph_lock) {
      walk();
    } else {
      take_listed();
    }
    return std::move(picks_);
  }

 private:
  void take_listed() {
    const std::vector<const LockedPackage*> packages = applying(lock_.locked, environment_);
    for (const LockedPackage* package : packages) add(*package).origin = package->origin;
    // The chains matter only if something is to be explained.
    if (std::ranges::none_of(picks_, [](const auto& entry) { return entry.second.kind > Pick::Kind::local; })) return;
    for (const LockedPackage* package : packages) {
      std::set<std::string>& needed = picks_.at(package->name).needed;
      if (const auto listed = package->dependencies.find(""); listed != package->dependencies.end()) {
        for (const LockedEdge& edge : listed->second) needed.insert(edge.name);
      } else if (const auto wheel = sample_wheels_.find(package->name); wheel != sample_wheels_.end()) {
        add_required(*wheel->second, needed);
      }
    }
  }

  void add_required(const IndexFile& wheel, std::set<std::string>& needed) {
    const Needs* needs = listed_needs(wheel, catalog_, wants_);
    if (needs == nullptr) return;
    Environment environment = environment_;
    environment["extra"] = "";
    const std::vector<Requirement> requirements = parse_valid(parse_requirement, needs->requirements);
    for (const Requirement* requirement : applying(requirements, environment)) needed.insert(requirement->name);
  }

  void walk() {
    std::set<std::pair<size_t, std::string>> seen;
    std::deque<std::pair<size_t, std::string>> queue;  // each a package and one of its extras
    const auto follow = [&](const LockedEdge& edge) {
      std::vector<std::string> extras{""};
      extras.append_range(edge.extras);
      for (const std::string& extra : extras) {
        if (seen.emplace(edge.package, extra).second) queue.emplace_back(edge.package, extra);
      }
    };
    const std::vector<const LockedEdge*> roots = applying(lock_.roots, environment_);
    for (const LockedEdge* root : roots) follow(*root);
    for (; !queue.empty(); queue.pop_front()) {
      const auto& [place, extra] = queue.front();
      const LockedPackage& package = lock_.locked.at(place);
      Pick& pick = extra.empty() ? add(package) : picks_.at(package.name);
      const auto edges = package.dependencies.find(extra);
      if (edges == package.dependencies.end()) continue;
      for (const LockedEdge* edge : applying(edges->second, environment_)) {
        pick.needed.insert(edge->name);
        follow(*edge);
      }
    }
    for (const LockedEdge* root : roots) picks_.at(root->name).origin = lock_.locked.at(root->package).origin;
  }

  Pick& add(const LockedPackage& package) {
    const auto [found, is_new] = picks_.try_emplace(package.name);
    Pick& pick = found->second;
    if (!is_new) {
      pick = {.reason = text("the lock has more than one entry for this target, one at {}", package.origin)};
      return pick;
    }
    pick = judge(package);
    pick.version = package.version;
    if (pick.kind > Pick::Kind::local && !package.files.empty() && !package.files.front().may_be_local) {
      pick.newest = newest_with_wheel(installer_, project_key(package.name, package.index), catalog_, wants_);
    }
    return pick;
  }

  Pick judge(const LockedPackage& package) {
    if (!installer_.meets(package.requires_python)) return {.reason = "it requires Python " + package.requires_python};
    Pick missing{.reason = "there is no " + package.missing_path};
    if (package.kind == SourceKind::folder && !package.missing_path.empty()) return missing;
    if (package.kind >= SourceKind::repository) return pick_of_source(package.kind, package.version);
    Files locked;
    for (const IndexFile& file : package.files) locked.push_back(&file);
    FileRules rules = rules_for(lock_, package.name);
    const IndexFile* wanted = best_of(installer_, locked, rules);
    const Files served = package.index.empty() ? locked : as_served(package);
    const auto is_wheel = [](const IndexFile* file) { return file->wheel.has_value(); };
    if (const auto wheel = std::ranges::find_if(served, is_wheel); wheel != served.end())
      sample_wheels_[package.name] = *wheel;
    if (wanted == nullptr)
      return {.reason = locked.empty() ? "the lock lists no file" : why_none(installer_, locked, rules)};

    if (!wanted->wheel && !package.missing_path.empty()) return missing;

    // An installer goes by the lock alone, and does not turn to another file if this one fails.
    const auto taken = std::ranges::find(served, wanted->file, &IndexFile::file);
    if (taken == served.end()) return {.reason = text("{} is not on the index", wanted->file)};
    for (const auto& [algorithm, digest] : wanted->hashes) rules.hashes.insert(text("{}:{}", algorithm, digest));
    if (!installer_.takes(**taken) || !rules.takes(**taken)) return {.reason = why_none(installer_, {*taken}, rules)};
    // With no index to list it, reading the wheel is what shows that it is there.
    const Needs* needs = package.index.empty() && wanted->wheel ? listed_needs(*wanted, catalog_, wants_) : nullptr;
    if (needs != nullptr && !installer_.meets(needs->python)) return {.reason = "it requires Python " + needs->python};
    Pick pick = pick_of(installer_, **taken, locked, rules_for(lock_, package.name));
    pick.hashes = rules.hashes;
    return pick;
  }

  // The index's own entries for the files of the lock.
  Files as_served(const LockedPackage& package) {
    const std::string key = project_key(package.name, package.index);
    const auto project = catalog_.projects.find(key);
    Files served;
    if (project == catalog_.projects.end()) {
      wants_.projects.insert(key);
      return served;
    }
    for (const IndexFile& file : package.files) {
      const auto listed = std::ranges::find(project->second, file.file, &IndexFile::file);
      if (listed != project->second.end()) served.push_back(&*listed);
    }
    return served;
  }

  const Manifest& lock_;
  const Installer& installer_;
  Environment environment_;
  const Catalog& catalog_;
  Wants& wants_;
  std::map<std::string, Pick> picks_;
  std::map<std::string, const IndexFile*> sample_wheels_;
};

}  // namespace

std::map<std::string, Pick> picks_of_lock(const Manifest& lock, const Installer& installer, const Catalog& catalog,
                                          Wants& wants) {
  return LockReader(lock, installer, catalog, wants).read();
}

}  // namespace wheelgate
