// Works out where each library that a binary names comes from, and who is hurt if it comes from nowhere.
//
// Whether a library is found depends on the path by which its user was reached, since search paths are inherited and a
// library that is loaded already needs no search. So each entry point is loaded into a model process of its own, which
// is called a walk: first programs, then extension modules, then the libraries that ctypes opens, and last any library
// that no earlier walk has reached. Entry points that users cannot do without come first, so that the first failure
// that is recorded for a link is the one that matters most.
//
// For example, _core.so has the RPATH $ORIGIN/lib and links lib/libmid.so, which has no search path and links
// lib/libend.so. The walk from _core.so finds both through the inherited RPATH, and libmid.so gets no walk of its own,
// in which it would fail. If _fast.so, which has no RPATH, also links libend.so, its walk fails. But the walk from
// _core.so has left libend.so preloaded. That failure is therefore none if __init__.py imports _core, and else a
// warning about the order of imports.
//
// Failures are judged only once all walks are done, in judge.cpp. If by then nothing at all in the package loads, the
// reasons for which single files could be spared no longer hold.

#include "loader/graph.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "analysis/claims.h"
#include "base/effort.h"
#include "imports/optional_imports.h"
#include "loader/explain.h"
#include "loader/judge.h"
#include "loader/search_environment.h"
#include "loader/symbols.h"
#include "model/name.h"

namespace wheelgate {
namespace {

// Whether most of its binaries are of that format, for a package whose claim does not tell.
bool is_mostly(const Package& package, const Platform& platform, BinaryFormat format) {
  if (const std::optional<BinaryFormat> claimed = platform.model().format) return claimed == format;
  int balance = 0;
  for (const Member& member : package.members) {
    if (!member.binaries.empty()) balance += member.binaries.front().format() == format ? 1 : -1;
  }
  return balance > 0;
}

std::vector<const Package*> with_companions(const Analysis& analysis) {
  std::vector<const Package*> packages = installable_beside(analysis);
  packages.insert(packages.begin(), &analysis.package);
  return packages;
}

// Walks every entry point, and keeps for each link the failure that matters most.
class Builder {
 public:
  explicit Builder(LoadGraph& graph)
      : graph_(graph), installation_(*graph.installation), objects_(installation_.objects()) {
    graph_.links.resize(objects_.size());
    graph_.first_walk.resize(objects_.size(), -1);
    graph_.is_loaded_by_python.resize(objects_.size());
    preloaded_.resize(installation_.loaders.name_count());
    missed_in_.resize(preloaded_.size(), -1);
    is_named_.resize(preloaded_.size());
    is_settled_.resize(objects_.size());
    for (const Object& object : objects_) {
      for (const int name : object.needs) is_named_[name] = true;
    }
  }

  void build() {
    for (const int entry : entries_in_order()) {
      // A library that something loads is judged there, with the search paths that it really inherits.
      if (installation_.purposes[entry].role != Role::library || graph_.first_walk[entry] < 0) walk(entry);
    }
    settle_links();
    if (nothing_loads()) insist_on_roots();
  }

 private:
  bool is_root(int object) const { return objects_[object].soname < 0 || !is_named_[objects_[object].soname]; }

  // Those that users cannot do without come first. Of dependencies, only what an import loads is of interest.
  std::vector<int> entries_in_order() const {
    std::vector<int> entries;
    for (int object = 0; object < std::ssize(objects_); ++object) {
      if (installation_.purposes[object].is_foreign) continue;
      const bool is_imported = installation_.purposes[object].is_loaded_by_python();
      if (installation_.is_own(object) || (is_imported && installation_.comes_along(*objects_[object].node->package))) {
        entries.push_back(object);
      }
    }
    std::ranges::stable_sort(entries, {}, [&](int object) {
      const Purpose& purpose = installation_.purposes[object];
      return std::tuple(!installation_.is_own(object), purpose.mitigation.has_value(), purpose.role, !purpose.is_opened,
                        !is_root(object));
    });
    return entries;
  }

  void walk(int entry) {
    const Process process = installation_.loaders.load(entry);
    const int number = static_cast<int>(graph_.walks.size());
    Walk& walk = graph_.walks.emplace_back(installation_.purposes[entry]);
    const bool is_imported = walk.purpose.is_loaded_by_python();
    for (const Process::Loaded& loaded : process.loaded) {
      walk.objects.push_back(loaded.object);
      if (is_imported) graph_.is_loaded_by_python[loaded.object] = true;
      if (graph_.first_walk[loaded.object] >= 0) continue;
      graph_.first_walk[loaded.object] = number;
      graph_.links[loaded.object].resize(objects_[loaded.object].needs.size());
      is_settled_[loaded.object].resize(objects_[loaded.object].needs.size());
    }
    for (const Process::Miss& miss : process.misses) {
      const int object = process.loaded[miss.loaded].object;
      missed_in_[objects_[object].needs[miss.need]] = number;
      if (!is_settled_[object][miss.need]) record(process, miss);
    }
    if (!walk.purpose.is_plain_library()) note_preloaded(process, number);
  }

  void note_preloaded(const Process& process, int walk) {
    const int entry = process.loaded[0].object;
    const Purpose& purpose = installation_.purposes[entry];
    const bool is_sure =
        purpose.is_opened || !installation_.is_own(entry) ||
        (purpose.role == Role::module && is_imported_by_init(installation_.analysis, *objects_[entry].node->member));
    for (const auto& [name, object] : process.names) {
      Preloaded& preloaded = preloaded_[name];
      // If the process missed the library before something else in it loaded it, the real one has stopped by now.
      if (missed_in_[name] == walk) continue;
      const bool is_opened = installation_.purposes[object].is_opened && objects_[object].loader != Loader::musl;
      if (preloaded.object < 0 || ((is_sure || is_opened) && !preloaded.is_sure))
        preloaded = {object, entry, is_sure || is_opened};
    }
  }

  void record(const Process& process, const Process::Miss& miss) {
    const int index = process.loaded[miss.loaded].object;
    const int entry = process.loaded[0].object;
    const Object& object = objects_[index];
    const Library& library = object.binary->libraries[miss.need];
    const std::string& name = library.name;
    // Another walk may not inherit the LC_RPATH, so the link is not settled.
    if (object.loader == Loader::dyld && leads_into_system(process, miss, library)) {
      graph_.links[index][miss.need] = {Resolution::system};
      return;
    }
    is_settled_[index][miss.need] = true;
    const auto [provided, is_new] = provided_.try_emplace({object.needs[miss.need], objects_[entry].loader});
    if (is_new) provided->second = provided_link(installation_, name, objects_[entry].loader);
    if (provided->second) {
      graph_.links[index][miss.need] = *provided->second;
      return;
    }
    if (!installation_.is_own(entry)) return;
    int blamed = miss.loaded;
    for (; !installation_.is_own(process.loaded[blamed].object); blamed = process.loaded[blamed].parent) spend(5);
    failures_.push_back({index, miss.need, entry, process.loaded[blamed].object,
                         installation_.purposes[entry].mitigation,
                         describe_search(installation_.layout, installation_.loaders, process, miss),
                         open_places(process, miss, library)});
  }

  bool leads_into_system(const Process& process, const Process::Miss& miss, const Library& library) const {
    if (!library.name.starts_with("@rpath/")) return false;
    const Providers& providers = installation_.providers;
    bool is_found = providers.is_fallback(*objects_[process.loaded[miss.loaded].object].binary, library.name);
    installation_.loaders.each_attempt(process, miss.loaded, library, [&](const Attempt& attempt) {
      return is_found |= providers.is_in_system_folder(attempt.place->written, attempt.file);
    });
    return is_found;
  }

  // In a conda prefix, a dependency may put files into any folder.
  std::vector<std::string> open_places(const Process& process, const Process::Miss& miss,
                                       const Library& library) const {
    std::vector<std::string> places;
    if (installation_.providers.unknown_dependencies().empty()) return places;
    installation_.loaders.each_attempt(process, miss.loaded, library, [&](const Attempt& attempt) {
      const Lookup::Fault fault = attempt.place->lookup.fault;
      if (fault == Lookup::Fault::absent || (fault == Lookup::Fault::none && installation_.platform.is_conda)) {
        spend_on_bytes(sizeof(std::string) + attempt.place->written.size());
        places.push_back(attempt.place->written);
      }
      return false;
    });
    return places;
  }

  void settle_links() {
    for (int index = 0; index < std::ssize(objects_); ++index) {
      const Object& object = objects_[index];
      for (int need = 0; need < std::ssize(graph_.links[index]); ++need) {
        if (object.targets[need] < 0) continue;
        const Purpose& purpose = graph_.walks[graph_.first_walk[index]].purpose;
        graph_.links[index][need] =
            found_link(installation_, index, object.targets[need], *object.entries[need], purpose.mitigation);
      }
    }
    for (const FailedSearch& failure : failures_) judge(failure);
  }

  void judge(const FailedSearch& failure) {
    const Object& requester = objects_[failure.requester];
    Preloaded preloaded = preloaded_[requester.needs[failure.need]];
    if (preloaded.object >= 0)
      preloaded.object = installation_.loaders.slice_for(objects_[preloaded.object].node, requester);
    // A program's libraries are there for its plug-ins, not for Python's modules.
    const bool helps = preloaded.object >= 0 && (installation_.purposes[preloaded.entry].role != Role::program ||
                                                 installation_.purposes[failure.entry].role != Role::module);
    graph_.links[failure.requester][failure.need] = judge_failure(installation_, failure, helps ? &preloaded : nullptr);
  }

  bool is_deliverable(const Walk& walk) const {
    const int entry = walk.objects.front();
    if (walk.purpose.role == Role::module && walk.purpose.mitigation.has_value()) return false;
    return installation_.is_own(entry) && is_root(entry) &&
           !if_not_for_users(installation_.analysis, *objects_[entry].node->member) &&
           !has_fallback(installation_.analysis, *objects_[entry].node->member);
  }

  // Whether everything that a platform's package could be there for fails to load.
  bool nothing_loads() const {
    if (failures_.empty() || !installation_.platform.model().format) return false;
    std::vector<bool> is_broken(objects_.size());
    for (const FailedSearch& failure : failures_) {
      const Link& link = graph_.links[failure.requester][failure.need];
      if (link.resolution == Resolution::missing && link.fault) is_broken[failure.requester] = true;
    }
    return std::ranges::none_of(graph_.walks, [&](const Walk& walk) {
      const bool counts = is_deliverable(walk) || (!walk.purpose.mitigation && installation_.is_own(walk.objects[0]));
      return counts && std::ranges::none_of(walk.objects, [&](int object) { return is_broken[object]; });
    });
  }

  void insist_on_roots() {
    for (FailedSearch& failure : failures_) {
      if (!is_deliverable(graph_.walks[graph_.first_walk[failure.entry]])) continue;
      // The command that starts such a program may well set the search path.
      const Object& requester = objects_[failure.requester];
      if (objects_[failure.entry].is_program() &&
          misplaced_copy(installation_, requester, requester.binary->libraries[failure.need].name) >= 0)
        continue;
      failure.mitigation = {};
      judge(failure);
    }
  }

  LoadGraph& graph_;
  Installation& installation_;
  const std::vector<Object>& objects_;
  std::vector<FailedSearch> failures_;
  std::vector<std::vector<bool>> is_settled_;  // like LoadGraph::links
  std::map<std::pair<int, Loader>, std::optional<Link>> provided_;
  // By name.
  std::vector<Preloaded> preloaded_;
  std::vector<int> missed_in_;  // the last walk
  std::vector<bool> is_named_;
};

std::set<const Package*> packages_that_come(const Installation& installation) {
  std::set<const Package*> packages;
  for (const Package* package : installation.packages) {
    if (installation.comes_along(*package)) packages.insert(package);
  }
  return packages;
}

// Whether users of the audited package may have a file of a package that was given with --with. A folder or archive
// of bare libraries only stands in for what a requirement, the system or a driver is known to supply.
bool may_reach_users(const Installation& installation, const Object& object) {
  const Package& owner = *object.node->package;
  const bool is_bare =
      !has_install_location(owner) && has_install_location(installation.audited) && !is_installed(installation.audited);
  if (&owner == &installation.audited || (!is_bare && installation.comes_along(owner))) return true;
  const Providers& providers = installation.providers;
  if (installation.platform.is_conda && !providers.unknown_dependencies().empty() &&
      !provided_link(installation, object.node->name, object.loader))
    return true;
  return std::ranges::any_of(std::array{object.node->name, object.binary->soname}, [&](const std::string& name) {
    return providers.declared_provider(name) != nullptr || providers.is_preloaded(name) ||
           (is_bare && provided_link(installation, name, object.loader));
  });
}

LoadGraph build_load_graph(const Analysis& analysis) {
  LoadGraph graph{std::make_unique<Installation>(analysis)};
  Builder(graph).build();
  // No rule reports damage in a package that is only given with --with.
  for (const std::vector<Link>& links : graph.links) {
    for (const Link& link : links) {
      const Node* file = link.unread;
      if (file == nullptr || file->package == &analysis.package) continue;
      analysis.unread_members.try_emplace(text("{} of {}", file->member->path, file->package->file),
                                          file->member->problem->message);
    }
  }
  return graph;
}

}  // namespace

std::string_view to_string(Resolution resolution) {
  static constexpr std::array names = {"package", "alongside", "dependency", "system", "driver", "missing"};
  return names[std::to_underlying(resolution)];
}

Installation::Installation(const Analysis& analysed)
    : analysis(analysed),
      audited(analysis.package),
      platform(oldest_claim(analysis)),
      packages(with_companions(analysis)),
      dependencies(dependencies_of(analysis, std::span(packages).subspan(1))),
      layout(analysis, packages, is_mostly(audited, platform, BinaryFormat::pe),
             !is_mostly(audited, platform, BinaryFormat::elf)),
      hints(read_python_hints(analysis, layout, packages_that_come(*this),
                              library_folders(layout, packages_that_come(*this)))),
      loaders(layout, search_environment_of(layout, packages, platform, hints)),
      purposes(purposes_of(analysis, loaders.objects(), layout, hints)),
      providers(analysis.knowledge, platform, dependencies, layout.is_image()) {
  for (const Package* other : std::span(packages).subspan(1)) {
    if (const std::optional<std::string> refusal = refusing_requirement(analysis, *other)) refusals[other] = *refusal;
  }
  for (int object = 0; object < std::ssize(objects()); ++object) {
    if (!may_reach_users(*this, objects()[object])) loaders.withhold(object);
  }
}

const Dependency* Installation::dependency_for(const Package& package) const {
  const auto found = dependencies.find(normalize_name(package.name));
  return found == dependencies.end() ? nullptr : &found->second;
}

bool Installation::comes_along(const Package& package) const {
  const bool can_be_required =
      package.format == audited.format && (package.format == PackageFormat::wheel || package.conda);
  return &package == &audited || !can_be_required || dependency_for(package) != nullptr;
}

const LoadGraph& load_graph(const Analysis& analysis) { return analysis.shared<build_load_graph>(); }

void each_link(const LoadGraph& graph, const std::function<void(int, const Library&, const Link&)>& visit) {
  const std::vector<Object>& objects = graph.installation->objects();
  for (int object = 0; object < std::ssize(objects); ++object) {
    if (!is_loaded_by_package(graph, object)) continue;
    for (size_t need = 0; need < graph.links[object].size(); ++need) {
      visit(object, objects[object].binary->libraries[need], graph.links[object][need]);
    }
  }
}

}  // namespace wheelgate
