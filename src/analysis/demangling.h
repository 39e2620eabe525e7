#pragma once

#include "analysis/analysis.h"
#include "base/demangle.h"

namespace wheelgate {

inline std::unique_ptr<DemanglingBudget> new_demangling_budget(const Analysis& /*analysis*/) {
  return std::make_unique<DemanglingBudget>();
}

// The one budget that all demangling for a package shares.
inline DemanglingBudget& demangling_budget(const Analysis& analysis) {
  return *analysis.shared<new_demangling_budget>();
}

}  // namespace wheelgate
