#pragma once

#include <memory>

#include "archive/stream.h"
#include "model/repair_plan.h"
#include "model/scan_plan.h"
#include "package/spool.h"

namespace wheelgate {

struct RewrittenBinary {
  std::unique_ptr<Spool> file;
  std::vector<Binary> slices;
  std::optional<std::string> unconfirmed;  // why LIEF has not read it too
};

// Makes the planned changes to the file that `data` gives, then reads the result by `scan` and compares it with the
// original. Throws an Error unless it differs in just those changes.
RewrittenBinary rewrite_binary(Reader data, uint64_t size, PlannedBinary planned, const ScanPlan& scan);

}  // namespace wheelgate
