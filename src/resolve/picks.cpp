#include "resolve/picks.h"

#include <deque>

namespace wheelgate {

FileRules rules_for(const Manifest& manifest, const std::string& name) {
  // As for pip, a name outranks ":all:".
  const bool is_named = manifest.only_binary.contains(name) || manifest.no_binary.contains(name);
  const std::string key = is_named ? name : ":all:";
  return {.takes_wheels = !manifest.no_binary.contains(key), .takes_sdists = !manifest.only_binary.contains(key)};
}

Pick pick_of(const Installer& installer, const IndexFile& taken, const Files& files, const FileRules& rules) {
  Pick pick{.kind = taken.wheel ? Pick::Kind::wheel : Pick::Kind::source_build,
            .version = taken.version.release.empty() ? "" : version_of(taken),
            .file = taken,
            .hashes = rules.hashes};
  if (!taken.wheel) {
    pick.reason = why_none(installer, files, rules);
  } else if (taken.yanked) {
    pick.reason = text("it is yanked{}{}", taken.yanked->empty() ? "" : ": ", *taken.yanked);
  }
  return pick;
}

Pick pick_of_source(SourceKind kind, std::string version) {
  if (kind == SourceKind::folder) return {.kind = Pick::Kind::local, .version = std::move(version)};
  return {.kind = Pick::Kind::source_build, .version = std::move(version), .reason = "it comes from a repository"};
}

const IndexFile& metadata_file(const IndexFile& taken, const Files& files) {
  const auto wheel = std::ranges::find_if(files, [](const IndexFile* file) { return file->wheel.has_value(); });
  return taken.wheel || wheel == files.end() ? taken : **wheel;
}

std::string newest_with_wheel(const Installer& installer, const std::string& key, const Catalog& catalog,
                              Wants& wants) {
  const auto project = catalog.projects.find(key);
  if (project == catalog.projects.end()) {
    wants.projects.insert(key);
    return "";
  }
  size_t failed = 0;
  size_t asked = 0;
  for (const IndexFile& file : project->second) {
    if (!file.wheel || file.yanked || file.version.is_prerelease() || !installer.takes(file)) continue;
    const Needs* needs = listed_needs(file, catalog, wants);
    if (needs == nullptr || asked > 0) {
      if (++asked == read_ahead(failed)) break;
    } else if (metadata_fault(installer, file, *needs)) {
      ++failed;
    } else {
      return version_of(file);
    }
  }
  return "";
}

void add_chains(InstallPlan& plan) {
  std::set<std::string> is_required;
  for (const auto& [name, pick] : plan.picks) {
    for (const std::string& other : pick.needed) {
      if (other != name) is_required.insert(other);
    }
  }
  std::set<std::string> is_reached;
  // A compiled file lists everything, so those that others require wait until the rest have had their turn.
  for (const bool takes_required : {false, true}) {
    std::deque<std::string> queue;
    for (auto& [name, pick] : plan.picks) {
      if (pick.origin.empty() || (is_required.contains(name) && !takes_required)) continue;
      if (!is_reached.insert(name).second) continue;
      pick.chain = {pick.origin};
      queue.push_back(name);
    }
    for (; !queue.empty(); queue.pop_front()) {
      const Pick& parent = plan.picks.at(queue.front());
      for (const std::string& name : parent.needed) {
        if (!plan.picks.contains(name) || !is_reached.insert(name).second) continue;
        std::vector<std::string>& chain = plan.picks.at(name).chain = parent.chain;
        chain.emplace_back(trim(queue.front() + ' ' + parent.version));
        queue.push_back(name);
      }
    }
  }
}

}  // namespace wheelgate
