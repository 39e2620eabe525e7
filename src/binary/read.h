#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "binary/budget.h"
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

// Told of each long stretch of the file once it has been searched or hashed, so that the owner of a mapping can drop
// its pages. The stretch must stay readable. Threads may call it at once.
using Release = std::function<void(std::string_view)>;

// Reads a whole file, touching only the pages that it needs. `path` is what the plan's probes select by.
// Nothing in the result points into `file`. Throws an Error for a host binary that is damaged.
// Files that share a `package_budget` share their limits.
Code read_code(std::string_view file, std::string_view path, const ScanPlan& plan, const Release& release = {},
               const OmittedRanges* omitted = nullptr, PackageBudget* package_budget = nullptr);

}  // namespace wheelgate
