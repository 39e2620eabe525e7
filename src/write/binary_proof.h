#pragma once

#include "binary/read.h"
#include "model/repair_plan.h"

namespace wheelgate {

// A file, and what the readers make of it.
struct ReadBinary {
  std::string_view bytes;
  Release release;
  std::vector<Binary> slices;
};

// Throws a `malformed` Error unless `after` has the planned names and the code, data and symbols of `before`.
void prove_edit(const ReadBinary& before, const ReadBinary& after, const PlannedBinary& planned);

// The same by LIEF's reading, once `prove_edit` has passed. If LIEF cannot judge the original, it returns the reason.
std::optional<std::string> confirm_with_lief(const ReadBinary& before, const ReadBinary& after,
                                             const PlannedBinary& planned);

}  // namespace wheelgate
