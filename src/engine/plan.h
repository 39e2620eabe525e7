#pragma once

#include "policy/policy.h"

namespace wheelgate {

// What it takes to apply those of `rules` that are about one package, and to answer `queries`.
ScanPlan plan_scan(const Policy& policy, std::span<const Rule* const> rules, std::span<const Query> queries);

}  // namespace wheelgate
