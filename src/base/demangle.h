#pragma once

#include <string>
#include <string_view>

#include "base/pattern.h"

namespace wheelgate {

// The one spelling of an Itanium or MSVC symbol that rules match, as docs/binaries.md gives it: no return type, and
// `std::basic_string<...>` written out. Any other name comes back unchanged. Safe to call from several threads.
std::string demangle(std::string_view raw);

// Text that the raw name of every symbol holds whose spelling matches `pattern`; empty if there is none.
// Looking for it first spares nearly all demangling.
std::string mangled_needle(const Pattern& pattern);

}  // namespace wheelgate
