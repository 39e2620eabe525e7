#pragma once

#include "base/demangle.h"
#include "facts/fact.h"
#include "loader/symbols.h"

namespace wheelgate {

using Kind = SymbolFault::Kind;

std::vector<SymbolFault> symbol_faults(const Context& context);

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
                .attributes = {{"raw", std::string(fault.symbol.name)},
                               {"cause", std::string(fault.cause)},
                               {"library", fault.library}},
                .detail = fault.detail};
    if (!graph.installation->is_own(fault.object)) {
      value.file = objects[graph.walks[graph.first_walk[fault.object]].objects.front()].path();
      value.notes = {text("imported by {} of {}", importer.path(), importer.node->package->name)};
    }
    sink.add(std::move(value));
  }
}

}  // namespace wheelgate
