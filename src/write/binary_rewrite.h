#pragma once

#include <memory>

#include "archive/stream.h"
#include "model/repair_plan.h"
#include "package/spool.h"

namespace wheelgate {

// Makes the planned changes to the file that `data` gives, then reads the result and compares it with the original.
// Throws an Error unless it differs in just those changes.
std::unique_ptr<Spool> rewrite_binary(Reader data, uint64_t size, PlannedBinary planned);

}  // namespace wheelgate
