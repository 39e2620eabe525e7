#pragma once

#include "model/index.h"

namespace wheelgate {

// The index that the `index` key of a rule's test describes, which serves `packages`.
IndexRelease mock_index(const Tree& index, std::span<const Package> packages);

}  // namespace wheelgate
