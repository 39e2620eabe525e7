#pragma once

#include "model/repair_plan.h"

namespace wheelgate {

// One line for each step. They hold text from the package, and must be made printable.
std::vector<std::string> describe_plan(const RepairPlan& plan);

}  // namespace wheelgate
