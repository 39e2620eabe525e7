#pragma once

#include "facts/fact.h"
#include "policy/layers.h"

namespace wheelgate {

// The data tables with the rule files' changes, safe to use from several threads. Changes are checked at once.
Tables load_tables(const Layers& layers);

}  // namespace wheelgate
