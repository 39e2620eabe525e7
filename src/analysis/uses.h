#pragma once

#include <unordered_set>

#include "model/package.h"

namespace wheelgate {

// Those of `candidates` that the package's other members do not use, either directly or through other candidates. A
// file is used if it is imported, is an entry point, is linked to, or has its path spelled out in Python code.
std::unordered_set<const Member*> unused_among(const Package& package, std::unordered_set<const Member*> candidates);

}  // namespace wheelgate
