#pragma once

#include "analysis/analysis.h"
#include "model/mitigation.h"

namespace wheelgate {

// Instructions that a file runs, and that some processors which the package promises to run on do not have.
struct ProcessorNeed {
  std::string level;  // "x86-64-v3", "sve"
  std::optional<Mitigation> mitigation;
  const InstructionUse* use = nullptr;  // null where the file's own note states the level
};

// The gravest need of a binary. The platform's claim is not looked at, apart from conda's and macOS's baselines.
std::optional<ProcessorNeed> processor_need(const Analysis& analysis, const Member& member, const Binary& binary);

}  // namespace wheelgate
