#pragma once

// What the facts about loading share.

#include <optional>

#include "facts/fact.h"
#include "loader/graph.h"

namespace wheelgate {

const LoadGraph& load_graph(const Context& context);
void plan_loading(const Probe& asked, const Tables& table, ScanPlan& plan);
std::optional<Excuse> unless_something_loads(const Context& context);

}  // namespace wheelgate
