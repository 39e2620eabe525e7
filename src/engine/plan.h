#pragma once

#include "model/scan_plan.h"
#include "policy/policy.h"

namespace wheelgate {

// Adds what it takes to answer `query`. If `wanted` is not empty, only values that match one of them matter.
void plan_query(const Query& query, std::span<const Pattern> wanted, const Tables& tables, ScanPlan& plan);

// What the selected rules need of a scan.
ScanPlan plan_scan(const Policy& policy);

}  // namespace wheelgate
