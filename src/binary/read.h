#pragma once

#include <string_view>
#include <vector>

#include "model/package.h"
#include "model/scan_plan.h"

namespace wheelgate {

// How much of a file `may_be_code` wants to see.
constexpr size_t magic_size = 8;

// Whether a file that starts with `head` has to be held whole for `read_code`.
bool may_be_code(std::string_view head);

struct Code {
  Content content = Content::none;  // `none` if the magic was a coincidence, as in a text that starts with "MZ"
  std::vector<Binary> binaries;
};

// Reads a whole file, touching only the pages that it needs. `path` is what the plan's probes select by.
// Nothing in the result points into `file`. Throws an Error for a host binary that is damaged.
Code read_code(std::string_view file, std::string_view path, const ScanPlan& plan);

}  // namespace wheelgate
