#include <tuple>

#include "facts/applicability.h"
#include "loader/graph.h"

namespace wheelgate {
namespace {

void dependency_values(const Context& context, Sink& sink) {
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

const RegisterFacts dependency_facts{
    {.name = "dependency",
     .summary = "Each library that a binary names, and where the loader gets it. `resolution` is package, alongside, "
                "dependency, system, driver or missing; `path` is the member that is loaded, where it is among the "
                "inputs, and "
                "`provider` the other package that it comes with.",
     .attributes = {"resolution", "path", "provider"},
     .reads = Reads::loading,
     .skip = unless_something_loads,
     .of_package = dependency_values},
};

}  // namespace

}  // namespace wheelgate
