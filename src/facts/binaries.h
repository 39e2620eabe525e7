#pragma once

#include "facts/fact.h"

namespace wheelgate {

// Adds a value about one slice, with a `machine` attribute if the file has others.
void add_for_slice(const Member& member, const Binary& binary, Value value, Sink& sink);

const char* role_name(Section::Role role);

}  // namespace wheelgate
