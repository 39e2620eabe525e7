#pragma once

#include <set>

#include "analysis/analysis.h"
#include "model/repair_plan.h"
#include "repair/settings.h"

namespace wheelgate {

// The tags whose promises say what has to be bundled. Throws a `usage` Error if the settings do not fit the wheel.
std::vector<std::string> target_platforms(const Package& wheel, const RepairSettings& settings);

// Sets the plan's platforms. `bundled` is the analysis of the wheel with the libraries in it, and `spared` are the
// names that are mended or left out on purpose.
void plan_tags(const Analysis& bundled, const std::set<std::string>& spared, const RepairSettings& settings,
               RepairPlan& plan);

}  // namespace wheelgate
