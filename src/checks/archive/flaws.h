#pragma once

// The faults that reading a package's container brought to light.

#include "facts/fact.h"

namespace wheelgate {

std::optional<SkipReason> unless_archive(const Context& context);

void add_flaws(const Package& package, Flaw::Kind kind, Sink& sink);

}  // namespace wheelgate
