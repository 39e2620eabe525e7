#pragma once

// Files of one package that have the same content.

#include "analysis/analysis.h"

namespace wheelgate {

using Copies = std::vector<const Member*>;

// What all but the first take, unpacked.
inline uint64_t waste_of(const Copies& copies) { return copies.front()->size * (copies.size() - 1); }

// Each set of copies that wastes at least the `least-waste` of the table `contents`. Links are not copies.
std::vector<Copies> wasteful_copies(const Analysis& analysis);

}  // namespace wheelgate
