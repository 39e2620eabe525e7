#pragma once

#include "engine/digest.h"
#include "model/index.h"

namespace wheelgate {

// Applies those of `rules` that are about a release, to each group of packages with one name and version.
// See ReleaseContext for `is_whole` and `index`.
std::vector<Outcome> judge_releases(const Policy& policy, std::span<const Rule* const> rules,
                                    std::span<const Digest> digests, bool is_whole,
                                    const IndexRelease* index = nullptr);

// Those of `digests` that the rule's `when` lets in.
Digests admitted_by(const Rule& rule, const Digests& digests);

}  // namespace wheelgate
