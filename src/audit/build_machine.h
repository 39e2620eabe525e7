#pragma once

#include "model/scan_plan.h"
#include "repair/settings.h"

namespace wheelgate {

// The host's files, or those of a sysroot. Each library is read once, by `plan`, which must outlive the result.
BuildMachine open_build_machine(const std::string& sysroot, const ScanPlan& plan);

}  // namespace wheelgate
