// Libraries that another one opens at run time, so that no header names them.

#include <algorithm>

#include "base/effort.h"
#include "facts/applicability.h"
#include "loader/graph.h"

namespace wheelgate {
namespace {

void plan_companions(const Probe& /*asked*/, const Knowledge& table, ScanPlan& plan) {
  for (const auto& [opener, companions] : table.get<LibrariesTable>().opens) {
    plan.strings.push_back({Filter({"**/" + opener.source()}, GlobMode::path), companions});
  }
}

// Where dlopen is likely to succeed: beside the opener, on its search paths, or preloaded.
bool is_within_reach(const LoadGraph& graph, const Object& opener, const Node* file) {
  const Installation& installation = *graph.installation;
  const Node* real = installation.layout.find(file->parent, file->name).node;
  const int object = installation.loaders.slice_for(real, opener);
  if (object < 0) return false;
  if (file->parent == opener.node->parent || graph.is_loaded_by_python[object]) return true;
  const auto leads_there = [&](const std::vector<Place>& places) {
    spend(places.size());
    return std::ranges::any_of(places, [&](const Place& place) { return place.lookup.node == file->parent; });
  };
  const SearchEnvironment& environment = installation.loaders.environment();
  return std::ranges::any_of(opener.places, [&](const auto& entry) { return leads_there(entry.second); }) ||
         leads_there(environment.dll_folders) || leads_there(environment.path) ||
         leads_there(environment.system_folders);
}

// The names in the opener's own text that the glob matches; the glob itself if there are none.
std::set<std::string> names_opened(const Binary& opener, const Pattern& glob) {
  std::set<std::string> names;
  for (const EmbeddedString& string : opener.strings) {
    const bool is_file_name = string.text.find_first_of(" %*?{}\\") == std::string::npos;
    if (is_file_name && glob.matches(string.text)) names.insert(string.text);
  }
  if (names.empty()) names.insert(glob.source());
  return names;
}

// A companion that is not tied to the release of its opener may come from a toolkit on the system.
void check_companion(const LoadGraph& graph, int opener, const std::string& name, bool is_tied, Sink& sink) {
  const Installation& installation = *graph.installation;
  const Object& object = installation.objects()[opener];
  const Providers& providers = installation.providers;
  if (providers.declared_provider(name) != nullptr || providers.is_preloaded(name)) return;
  const Pattern wanted(installation.layout.key(name));
  const std::string stem = library_stem(name);
  std::string detail = "is opened at run time, and is not in the package";
  spend(2000 + 5 * installation.layout.files().size());
  for (const Node* file : installation.layout.files()) {
    if (file->member->binaries.empty() && file->member->type != MemberType::symlink) continue;
    spend(100 + file->name.size());
    if (wanted.matches(installation.layout.key(file->name))) {
      if (is_within_reach(graph, object, file)) return;
      detail = text("is opened at run time, but the loader does not look for it at {}", file->member->path);
    } else if (library_stem(file->name).starts_with(stem)) {
      detail = text("is opened at run time by this very name, but the package has only {}", file->member->path);
    }
  }
  const bool may_be_elsewhere = installation.platform.is_conda && !providers.unknown_dependencies().empty();
  const bool may_be_on_system = !is_tied || !has_install_location(installation.audited);
  sink.add({.text = name,
            .file = object.path(),
            .mitigation = first_of({only_if(may_be_elsewhere, Mitigation::dependency_may_have_it),
                                    only_if(may_be_on_system, Mitigation::system_may_have_it)}),
            .detail = detail});
}

void missing_companions(const Context& context, Sink& sink) {
  const LoadGraph& graph = load_graph(context);
  const std::vector<Object>& objects = graph.installation->objects();
  for (const auto& [opener, companions] : context.table<LibrariesTable>().opens) {
    for (int object = 0; object < std::ssize(objects); ++object) {
      if (!graph.installation->is_own(object) || graph.first_walk[object] < 0) continue;
      if (!opener.matches(objects[object].node->name)) continue;
      for (const Pattern& glob : companions) {
        for (const std::string& name : names_opened(*objects[object].binary, glob))
          check_companion(graph, object, name, glob.source().contains('*'), sink);
      }
    }
  }
}

const RegisterFacts missing_dlopen_companion_facts{
    {.name = "missing-dlopen-companion",
     .summary = "Each library that a bundled one is known to open at run time, and will not find. The table "
                "`libraries` lists them under `opens`.",
     .attributes = {"harm"},
     .reads = Reads::loading,
     .plan = plan_companions,
     .skip = unless_something_loads,
     .of_package = missing_companions},
};

}  // namespace

}  // namespace wheelgate
