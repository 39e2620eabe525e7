#pragma once

// The environment variables of the build machine's loader, and of the repair tools that people come from.

#include "audit/repair.h"
#include "model/platform.h"

namespace wheelgate {

// Each throws a `usage` Error for a value that is wrong.
RepairSettings with_environment(RepairSettings settings, Os os);
int compression_level(const RepairOptions& options);

}  // namespace wheelgate
