#pragma once

#include "model/repair_plan.h"
#include "model/scan_plan.h"
#include "repair/placement.h"

namespace wheelgate {

// What all steps of planning work from.
struct RepairContext {
  const Analysis& analysis;
  const RepairSettings& settings;
  const Trace& trace;
  const Placement& placement;
};

// Adds each binary that is bundled or has to change, and the launchers of those that move.
void plan_edits(const RepairContext& context, RepairPlan& plan);

// Makes Windows find the DLLs: by a hook where one runs in time, and else by copies beside the file that loads them.
void plan_dll_folders(const RepairContext& context, RepairPlan& plan);
// The texts that it needs of a scan.
Probe shared_init_files();

}  // namespace wheelgate
