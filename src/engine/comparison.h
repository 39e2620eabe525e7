#pragma once

// The overview that `diff` shows whether or not a rule fails.

#include "engine/digest.h"

namespace wheelgate {

// What a digest must answer for `compare_releases`.
std::vector<Query> comparison_queries(const Policy& policy);

std::vector<Comparison> compare_releases(const Policy& policy, const Digests& before, const Digests& after);

}  // namespace wheelgate
