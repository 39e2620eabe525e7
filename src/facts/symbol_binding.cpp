// Imports that the loader cannot bind, or binds only by luck.

#include <algorithm>
#include <set>

#include "base/demangle.h"
#include "base/text.h"
#include "facts/load_graph.h"
#include "loader/symbols.h"

namespace wheelgate {
namespace {

using Kind = SymbolFault::Kind;

std::vector<SymbolFault> symbol_faults(const Context& context) {
  std::vector<SymbolFault> faults = check_bound_imports(load_graph(context));
  std::ranges::move(check_flat_imports(load_graph(context), context.table), std::back_inserter(faults));
  return faults;
}

template <Kind kind>
void faults_of_kind(const Context& context, Sink& sink) {
  const LoadGraph& graph = load_graph(context);
  const std::vector<Object>& objects = graph.installation->objects();
  std::set<std::pair<const Node*, std::string_view>> seen;
  DemanglingBudget budget;
  for (const SymbolFault& fault : context.shared<symbol_faults>()) {
    const Object& importer = objects[fault.object];
    if (fault.kind != kind || !seen.emplace(importer.node, fault.symbol.name).second) continue;
    Value value{.text = demangle_or_keep(fault.symbol.name, budget),
                .file = importer.path(),
                .mitigation = fault.mitigation,
                .attributes = {{"raw", std::string(fault.symbol.name)}},
                .detail = fault.detail};
    if (!graph.installation->is_own(fault.object)) {
      value.file = objects[graph.walks[graph.first_walk[fault.object]].objects.front()].path();
      value.notes = {text("imported by {} of {}", importer.path(), importer.node->package->name)};
    }
    sink.add(std::move(value));
  }
}

// With nothing to report, a dependency that is not at hand keeps the rule from passing.
std::optional<Excuse> unless_providers_at_hand(const Context& context) {
  if (std::optional<Excuse> excuse = unless_something_loads(context)) return excuse;
  if (std::ranges::contains(context.shared<symbol_faults>(), Kind::unresolved, &SymbolFault::kind)) return std::nullopt;
  const LoadGraph& graph = load_graph(context);
  for (int object = 0; object < std::ssize(graph.links); ++object) {
    const auto is_elsewhere = [](const Link& link) {
      return link.target < 0 && (link.is_unjudged || !link.provider.empty());
    };
    if (graph.installation->is_own(object) && std::ranges::any_of(graph.links[object], is_elsewhere)) {
      return skipped("needs --with");
    }
  }
  return std::nullopt;
}

const RegisterFacts registration{
    {.name = "unresolved-symbol",
     .summary = "Each import that the libraries at hand do not define, or not in the version asked for. `harm` is as "
                "for `unresolved-library`, and `raw` the mangled name.",
     .attributes = {"harm", "raw"},
     .reads = Reads::loading,
     .plan = plan_loading,
     .excuse = unless_providers_at_hand,
     .of_package = faults_of_kind<Kind::unresolved>},
    {.name = "underlinked-symbol",
     .summary = "Each import that is defined by a library which its file does not link, directly or through others.",
     .attributes = {"harm", "raw"},
     .reads = Reads::loading,
     .plan = plan_loading,
     .excuse = unless_something_loads,
     .of_package = faults_of_kind<Kind::underlinked>},
};

}  // namespace
}  // namespace wheelgate
