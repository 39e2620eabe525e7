#pragma once

#include "base/demangle.h"
#include "facts/fact.h"

namespace wheelgate {

// The one that all facts of a package share.
DemanglingBudget& demangling_budget(const Context& context);

// Adds a value about one slice, with a `machine` attribute if the file has others.
void add_for_slice(const Member& member, const Binary& binary, Value value, Sink& sink);

}  // namespace wheelgate
