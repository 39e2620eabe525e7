#pragma once

#include "facts/fact.h"
#include "model/index.h"

namespace wheelgate {

// What the fact `unmet-dependency` needs next of the index. Fetch it and ask again, until nothing is wanted.
Wants wanted_for_dependencies(const IndexRelease& release, const Tables& table, std::span<const std::string> targets);

}  // namespace wheelgate
