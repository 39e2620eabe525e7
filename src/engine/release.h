#pragma once

#include "engine/fact_summary.h"
#include "model/index.h"

namespace wheelgate {

// Applies those of `rules` that are about a release, to each group of packages with one name and version.
// See ReleaseContext for `is_whole` and `index`.
std::vector<Outcome> judge_releases(const Policy& policy, std::span<const Rule* const> rules,
                                    std::span<const FactSummary> summaries, bool is_whole,
                                    const IndexRelease* index = nullptr);

// Those of `summaries` that the rule's `when` lets in.
FactSummaries admitted_by(const Rule& rule, const FactSummaries& summaries);

}  // namespace wheelgate
