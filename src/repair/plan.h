#pragma once

#include "analysis/analysis.h"
#include "model/repair_plan.h"
#include "model/scan_plan.h"
#include "repair/settings.h"

namespace wheelgate {

// Adds what planning needs of a scan.
void add_repair_probes(ScanPlan& plan);

// Throws an Error for a package that is not a sound wheel for a system that can be repaired.
RepairPlan plan_repair(const Analysis& wheel, const RepairSettings& settings, const BuildMachine& machine);

}  // namespace wheelgate
