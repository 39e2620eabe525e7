#pragma once

#include "engine/fact_summary.h"

namespace wheelgate {

// Applies those of `rules` that are about change.
std::vector<Outcome> judge_changes(const Policy& policy, std::span<const Rule* const> rules,
                                   const FactSummaries& before, const FactSummaries& after);

}  // namespace wheelgate
