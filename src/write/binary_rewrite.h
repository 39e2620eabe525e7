#pragma once

#include <memory>

#include "binary/read.h"
#include "model/repair_plan.h"
#include "model/scan_plan.h"
#include "package/spool.h"

namespace wheelgate {

inline Release release_of(const Spool& file) {
  return [&file](std::string_view /*stretch*/) { file.release_pages(); };
}

struct RewrittenBinary {
  std::unique_ptr<Spool> file;
  std::vector<Binary> slices;
  std::optional<std::string> unconfirmed;  // why LIEF has not read it too
};

// Makes the planned changes to a file, then reads the result by `scan` and compares it with the
// original. Throws an Error unless it differs in just those changes.
RewrittenBinary rewrite_binary(std::string_view original, const Release& release, PlannedBinary planned,
                               const ScanPlan& scan);

}  // namespace wheelgate
