#pragma once

// The overview that `diff` shows whether or not a rule fails.

#include "engine/fact_summary.h"

namespace wheelgate {

// What a summary must answer for `compare_releases`.
std::vector<Query> comparison_queries(const Policy& policy);

std::vector<Comparison> compare_releases(const Policy& policy, const FactSummaries& before, const FactSummaries& after);

}  // namespace wheelgate
