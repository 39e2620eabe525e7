#pragma once

#include <expected>

#include "audit/audit.h"
#include "audit/inputs.h"
#include "audit/message.h"

namespace wheelgate {

// See the members of Analysis that have these names.
struct Beside {
  std::span<const Package* const> alongside;
  std::span<const Package* const> neighbours;
};

// Runs in a worker process, on any of its threads. `package` is null for a snapshot.
using InputWork = std::function<Results(const Input& input, const Package* package, const Beside& beside)>;

// Reads each input and gives it to `work`, on `jobs` threads of a worker process, and shows its credentials to the
// run's redactor. An input that fails or crashes the worker gets an Error, and the others are still read. Throws an
// Error if a package alongside cannot be read.
std::vector<std::expected<Results, Error>> read_in_workers(Run& run, std::span<const Input> inputs,
                                                           const ScanPlan& plan, unsigned jobs, const InputWork& work);

}  // namespace wheelgate
