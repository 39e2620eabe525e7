#pragma once

#include "audit/audit.h"
#include "repair/settings.h"

namespace wheelgate {

struct RepairOptions {
  RepairSettings settings;
  std::string folder = "wheelhouse";
  std::optional<int> level;  // zlib's
  bool is_dry_run = false;
  Painter paint;
};

struct RepairResult {
  std::string input;
  std::string output;  // the path of the new wheel; empty if there is none, or would be none
  // `fail` if the wheel cannot be repaired or the result fails the proof, and `incomplete` for any other fault.
  Verdict verdict = Verdict::incomplete;
  std::vector<std::string> steps;
  std::vector<std::string> errors;
  std::string report;  // of a proof that failed
  size_t warnings = 0;
};

// Repairs each wheel by itself. It also honours the environment variables that docs/repair.md lists.
std::vector<RepairResult> repair(Run& run, std::span<const std::string> paths, RepairOptions options);

}  // namespace wheelgate
