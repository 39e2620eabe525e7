#pragma once

// The overview that `diff` shows whether or not a rule fails.

#include "engine/fact_summary.h"

namespace wheelgate {

// What a summary must answer for `compare_releases`.
std::vector<Query> comparison_queries(const Policy& policy);

// Unless `lists_all`, a topic lists only the first 50,000 symbols that went and that came, and counts the rest.
std::vector<Comparison> compare_releases(const Policy& policy, const FactSummaries& before, const FactSummaries& after,
                                         bool lists_all = false);

}  // namespace wheelgate
