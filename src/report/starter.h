#pragma once

// The rule file that `init` writes.

#include <string>

#include "engine/fact_summary.h"

namespace wheelgate {

std::vector<Query> starter_queries(const Policy& policy);

// Rules that the packages pass, and that a later build fails if it differs from them in a way that matters.
// `inherited` are the packs and rule files that applied until now, and that the new one would otherwise hide.
std::string render_starter(const Policy& policy, std::span<const FactSummary> summaries,
                           const std::vector<std::string>& inherited);

}  // namespace wheelgate
