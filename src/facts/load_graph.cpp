// Where each library that a binary names comes from, and those that come from nowhere.

#include "facts/load_graph.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "facts/binary_role.h"
#include "facts/contents.h"
#include "loader/surroundings.h"
#include "loader/symbols.h"

namespace wheelgate {
namespace {

LoadGraph compute_graph(const Context& context) {
  LoadGraph graph = build_load_graph(context.package, context.alongside, context.table, test_data(context));
  // No rule reports damage in a package that is only given with --with.
  for (const std::vector<Link>& links : graph.links) {
    for (const Link& link : links) {
      const Node* file = link.unread;
      if (file == nullptr || file->package == &context.package) continue;
      context.lapses.try_emplace(text("{} of {}", file->member->path, file->package->file),
                                 file->member->problem->message);
    }
  }
  return graph;
}

// Calls `visit` with each object that the package's binaries lead to, and each of its libraries and links.
void each_link(const LoadGraph& graph, const std::function<void(int, const Library&, const Link&)>& visit) {
  const std::vector<Object>& objects = graph.installation->objects();
  for (int object = 0; object < std::ssize(objects); ++object) {
    if (!is_loaded_by_package(graph, object)) continue;
    for (size_t need = 0; need < graph.links[object].size(); ++need) {
      visit(object, objects[object].binary->libraries[need], graph.links[object][need]);
    }
  }
}

void dependencies(const Context& context, Sink& sink) {
  const LoadGraph& graph = load_graph(context);
  const std::vector<Object>& objects = graph.installation->objects();
  std::set<std::tuple<const Node*, std::string_view, Resolution>> seen;
  each_link(graph, [&](int object, const Library& library, const Link& link) {
    if (!graph.installation->is_own(object) ||
        !seen.emplace(objects[object].node, library.name, link.resolution).second)
      return;
    sink.add({.text = library.name,
              .file = objects[object].path(),
              .attributes = {{"resolution", std::string(to_string(link.resolution))},
                             {"path", link.target < 0 ? "" : objects[link.target].path()},
                             {"provider", link.provider}}});
  });
}

// A toolkit's desktop library is named by a hundred files, so a warning is given once, for the first of them.
void unresolved_libraries(const Context& context, Sink& sink) {
  const LoadGraph& graph = load_graph(context);
  const std::vector<Object>& objects = graph.installation->objects();
  std::set<std::tuple<const Node*, std::string_view, bool>> seen;
  std::map<std::string_view, std::pair<Value, size_t>> warnings;
  each_link(graph, [&](int /*object*/, const Library& library, const Link& link) {
    if (!link.fault) return;
    const Object& blamed = objects[link.fault->blamed];
    if (!seen.emplace(blamed.node, library.name, link.fault->mitigation.has_value()).second) return;
    Value value{.text = library.name,
                .file = blamed.path(),
                .mitigation = link.fault->mitigation,
                .detail = link.fault->detail,
                .notes = link.fault->notes};
    if (!link.fault->mitigation) {
      sink.add(std::move(value));
    } else {
      ++warnings.try_emplace(library.name, std::move(value), 0).first->second.second;
    }
  });
  for (auto& [name, warning] : warnings) {
    auto& [value, count] = warning;
    if (count > 1) value.notes.push_back(text("also named by {}", count_of(count - 1, "other file")));
    sink.add(std::move(value));
  }
}

// With nothing to report, a library that could not be judged keeps the rule from passing.
std::optional<Excuse> unless_judged(const Context& context) {
  if (std::optional<Excuse> excuse = unless_something_loads(context)) return excuse;
  const LoadGraph& graph = load_graph(context);
  bool has_fault = false;
  std::set<std::string> unjudged;
  each_link(graph, [&](int object, const Library& library, const Link& link) {
    has_fault |= link.fault != nullptr;
    if (link.is_unjudged && graph.installation->is_own(object)) unjudged.emplace(base_name(library.name));
  });
  if (has_fault || unjudged.empty()) return std::nullopt;
  return skipped(text("needs --with, for {}", samples_of(std::vector(unjudged.begin(), unjudged.end()))));
}

const RegisterFacts registration{
    {.name = "dependency",
     .summary = "Each library that a binary names, and where the loader gets it. `resolution` is package, alongside, "
                "dependency, system, driver or missing; `path` is the member that is loaded, where it is at hand, and "
                "`provider` the other package that it comes with.",
     .attributes = {"resolution", "path", "provider"},
     .reads = Reads::loading,
     .plan = plan_loading,
     .excuse = unless_something_loads,
     .of_package = dependencies},
    {.name = "unresolved-library",
     .summary = "Each library that the loader will not find, or that comes from a package which is not required. "
                "`harm` is certain, or possible where users may never need the file or may have the library anyway.",
     .attributes = {"harm"},
     .reads = Reads::loading,
     .plan = plan_loading,
     .excuse = unless_judged,
     .of_package = unresolved_libraries},
};

}  // namespace

const LoadGraph& load_graph(const Context& context) { return context.shared<compute_graph>(); }

void plan_loading(const Probe& /*asked*/, const Tables& /*table*/, ScanPlan& plan) { plan_surroundings(plan); }

std::optional<Excuse> unless_something_loads(const Context& context) {
  if (context.package.format == PackageFormat::sdist) return not_applicable("an sdist is built before it is loaded");
  return unless_native(context);
}

}  // namespace wheelgate
