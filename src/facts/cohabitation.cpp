// Faults in how a package sits among others: in one process, and in one prefix.

#include <algorithm>
#include <set>

#include "base/text.h"
#include "facts/load_graph.h"
#include "loader/symbols.h"
#include "loader/systems.h"
#include "model/name.h"

namespace wheelgate {
namespace {

// The OpenMP runtimes that the package's modules and their dependencies' load, each with a file that shows it.
void duplicate_openmp(const Context& context, Sink& sink) {
  const LoadGraph& graph = load_graph(context);
  const Installation& installation = *graph.installation;
  const std::vector<Object>& objects = installation.objects();
  const NameSet is_openmp(context.table("libraries")["openmp"]);
  std::map<std::string, int> runtimes;  // by what the loader knows it by
  for (int object = 0; object < std::ssize(objects); ++object) {
    for (size_t need = 0; need < graph.links[object].size() && graph.is_resident[object]; ++need) {
      const Link& link = graph.links[object][need];
      const std::string& name = objects[object].binary->libraries[need].name;
      if (link.resolution == Resolution::missing || !is_openmp.contains(lower(base_name(name)))) continue;
      std::string identity = installation.layout.key(base_name(name));
      if (link.target >= 0) {
        const Object& runtime = objects[link.target];
        const bool goes_by_name = runtime.loader == Loader::windows || runtime.binary->soname.empty();
        identity = goes_by_name ? installation.layout.key(runtime.node->name) : runtime.binary->soname;
        if (runtime.loader == Loader::dyld && !identity.starts_with("@rpath")) identity = runtime.path();
      }
      runtimes.try_emplace(identity.starts_with("@rpath") ? std::string(base_name(identity)) : identity, object);
    }
  }
  if (runtimes.size() < 2) return;
  const auto own = std::ranges::find_if(runtimes, [&](const auto& entry) { return installation.is_own(entry.second); });
  if (own == runtimes.end()) return;
  for (const auto& [name, user] : runtimes) {
    const bool is_own = installation.is_own(user);
    sink.add({.text = std::string(base_name(name)),
              .file = objects[is_own ? user : own->second].path(),
              .detail = is_own
                            ? text("is one of {} runtimes in the process", runtimes.size())
                            : text("is loaded by {} of {}", objects[user].path(), objects[user].node->package->name)});
  }
}

bool is_purelib(const Package& package, const Member& member) {
  const std::vector<std::string_view> parts = split(member.path, '/');
  if (parts.size() > 2 && parts[0].ends_with(".data")) return parts[1] == "purelib";
  return package.wheel && package.wheel->wheel &&
         lower(package.wheel->wheel->first("Root-Is-Purelib").value_or("")) == "true";
}

std::optional<Excuse> unless_lib64_matters(const Context& context) {
  if (std::optional<Excuse> excuse = unless_something_loads(context)) return excuse;
  if (context.package.format != PackageFormat::wheel ||
      load_graph(context).installation->platform.os != Os::gnu_linux) {
    return not_applicable("not a wheel for Linux");
  }
  if (context.targets.empty()) return std::nullopt;
  const std::vector<TargetSystem> systems = target_systems(context.table("systems"), context.targets);
  if (systems.empty() || std::ranges::contains(systems, "lib64", &TargetSystem::platlib)) return std::nullopt;
  return not_applicable("no target installs into lib64");
}

// Whether one of the object's own search paths leaves the top-level folders of its wheel.
bool reaches_out(const Object& object, const Package& package) {
  for (const auto& [origin, places] : object.places) {
    for (const Place& place : places) {
      if (!place.written.starts_with('$') || !place.written.contains("..")) continue;
      const Node* folder = place.lookup.node;
      spend(folder == nullptr ? 0 : 5 * folder->children.size());
      if (folder == nullptr ? place.lookup.fault == Lookup::Fault::absent
                            : std::ranges::none_of(folder->children, [&](const auto& child) {
                                return child.second->package == &package;
                              })) {
        return true;
      }
    }
  }
  return false;
}

// Code that opens one of a dependency's libraries itself has no need of the path.
std::set<std::string> preloaded_providers(const LoadGraph& graph) {
  std::set<std::string> providers;
  for (size_t object = 0; object < graph.links.size(); ++object) {
    for (size_t need = 0; need < graph.links[object].size(); ++need) {
      const std::string stem = library_stem(graph.installation->objects()[object].binary->libraries[need].name);
      if (graph.installation->hints.opened.contains(stem)) providers.insert(graph.links[object][need].provider);
    }
  }
  return providers;
}

void purelib_splits(const Context& context, Sink& sink) {
  const LoadGraph& graph = load_graph(context);
  const Installation& installation = *graph.installation;
  const std::vector<Object>& objects = installation.objects();
  const NameSet pure_projects(context.table("libraries")["purelib"]);
  std::set<std::string> seen = preloaded_providers(graph);
  for (int index = 0; index < std::ssize(objects); ++index) {
    const Object& object = objects[index];
    if (!installation.is_own(index) || !reaches_out(object, context.package)) continue;
    for (size_t need = 0; need < graph.links[index].size(); ++need) {
      const Link& link = graph.links[index][need];
      const std::string& name = object.binary->libraries[need].name;
      if (link.provider.empty() || seen.contains(link.provider)) continue;
      const Node* file = link.target < 0 ? nullptr : objects[link.target].node;
      if (file != nullptr && (object.targets[need] < 0 || file->package->format != PackageFormat::wheel)) continue;
      const bool is_pure =
          file != nullptr ? is_purelib(*file->package, *file->member) : pure_projects.contains(link.provider);
      if ((file == nullptr && !is_pure) || is_pure == is_purelib(context.package, *object.node->member)) continue;
      seen.insert(link.provider);
      sink.add({.text = normalize_name(link.provider),
                .file = object.path(),
                .detail = text("puts {} under {}, and this file goes under {}", name, is_pure ? "lib" : "lib64",
                               is_pure ? "lib64" : "lib")});
    }
  }
}

std::optional<Excuse> unless_conda_with_dependencies(const Context& context) {
  if (!context.package.conda) return not_applicable("not a conda package");
  if (std::optional<Excuse> excuse = unless_something_loads(context)) return excuse;
  if (context.alongside.empty()) return skipped("needs --with");
  return std::nullopt;
}

// Whether all that it offers at run time is libraries to link: none that is opened by name, and no Python.
bool is_library_package(const Installation& installation, const Package& package) {
  bool has_library = false;
  for (const Member& member : package.members) {
    if (!member.site_path.empty() || installation.hints.opened.contains(library_stem(member.path))) return false;
    const std::string_view folder = folder_name(member.path);
    has_library |= (folder == "lib" || folder == "Library/bin") && !member.binaries.empty() &&
                   member.binaries.front().kind == BinaryKind::library;
  }
  return has_library;
}

void unused_dependencies(const Context& context, Sink& sink) {
  const LoadGraph& graph = load_graph(context);
  const Installation& installation = *graph.installation;
  const NameSet implied(context.table("libraries")["implied"]);
  std::set<std::string> used;
  for (int object = 0; object < std::ssize(graph.links); ++object) {
    if (!installation.is_own(object)) continue;
    for (const Link& link : graph.links[object]) {
      used.insert(normalize_name(link.provider));
      if (link.target >= 0) used.insert(normalize_name(installation.objects()[link.target].node->package->name));
    }
  }
  for (const auto& [name, requisite] : installation.requisites) {
    if (requisite.package == nullptr || !requisite.through.empty() || used.contains(name) || implied.contains(name))
      continue;
    if (!is_library_package(installation, *requisite.package)) continue;
    sink.add({.text = requisite.package->name, .file = "info/index.json", .detail = "none of its libraries is linked"});
  }
}

const RegisterFacts registration{
    {.name = "duplicate-openmp",
     .summary = "Each OpenMP runtime, if importing the package and its dependencies loads more than one.",
     .reads = Reads::loading,
     .plan = plan_loading,
     .excuse = unless_something_loads,
     .of_package = duplicate_openmp},
    {.name = "purelib-split",
     .summary = "Each dependency that a binary reaches through $ORIGIN, although one of the two is installed as "
                "purelib and the other as platlib.",
     .reads = Reads::loading,
     .plan = plan_loading,
     .excuse = unless_lib64_matters,
     .of_package = purelib_splits},
    {.name = "unused-dependency",
     .summary = "Each run dependency of a conda package, given with --with, that holds shared libraries of which the "
                "package links none.",
     .reads = Reads::loading,
     .plan = plan_loading,
     .excuse = unless_conda_with_dependencies,
     .of_package = unused_dependencies},
};

}  // namespace
}  // namespace wheelgate
