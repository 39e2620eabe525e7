#pragma once

#include "knowledge/knowledge.h"
#include "policy/layers.h"

namespace wheelgate {

// The data tables with the rule files' changes, which are checked at once.
std::shared_ptr<const Knowledge> load_tables(const Layers& layers);

}  // namespace wheelgate
