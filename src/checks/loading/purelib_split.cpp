#include <algorithm>

#include "base/effort.h"
#include "facts/applicability.h"
#include "knowledge/linux.h"
#include "loader/graph.h"
#include "model/name.h"

namespace wheelgate {
namespace {

bool is_purelib(const Package& package, const Member& member) {
  const std::vector<std::string_view> parts = split(member.path, '/');
  if (parts.size() > 2 && parts[0].ends_with(".data")) return parts[1] == "purelib";
  return package.wheel && package.wheel->wheel &&
         lower(package.wheel->wheel->first("Root-Is-Purelib").value_or("")) == "true";
}

std::optional<SkipReason> unless_lib64_matters(const Context& context) {
  if (std::optional<SkipReason> skip_reason = unless_something_loads(context)) return skip_reason;
  if (context.package.format != PackageFormat::wheel ||
      load_graph(context).installation->platform.os != Os::gnu_linux) {
    return not_applicable("not a wheel for Linux");
  }
  if (context.targets.empty()) return std::nullopt;
  const std::vector<TargetSystem> systems = context.table<SystemsTable>().named(context.targets);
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
  const NameSet& pure_projects = context.table<LibrariesTable>().purelib;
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
                .detail = text("puts {} under {}/, but this file is installed under {}/", name,
                               is_pure ? "lib" : "lib64", is_pure ? "lib64" : "lib")});
    }
  }
}

const RegisterFacts purelib_split_facts{
    {.name = "purelib-split",
     .summary = "Each dependency that a binary reaches through $ORIGIN, although one of the two is installed as "
                "purelib and the other as platlib.",
     .reads = Reads::loading,
     .skip = unless_lib64_matters,
     .of_package = purelib_splits},
};

}  // namespace

}  // namespace wheelgate
