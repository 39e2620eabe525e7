#pragma once

#include "engine/digest.h"

namespace wheelgate {

// Applies those of `rules` that are about change.
std::vector<Outcome> judge_changes(const Policy& policy, std::span<const Rule* const> rules, const Digests& before,
                                   const Digests& after);

}  // namespace wheelgate
