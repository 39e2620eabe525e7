#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "base/pattern.h"

namespace wheelgate {

// A short name can have a vast spelling, and a package can hold many. So those of one package share a budget, which
// each spelling draws on and each raw name adds to in proportion to its length.
struct DemanglingBudget {
  uint64_t overdrawn = 0;
};

// The one spelling of an Itanium or MSVC symbol that rules match, as docs/binaries.md gives it: no return type, and
// `std::basic_string<...>` written out. Any other name comes back unchanged. A spelling is never cut: past a limit
// this throws. Threads may call it at once, each with its own budget.
std::string demangle(std::string_view raw, DemanglingBudget& budget);

// Calls `visit` with the position and the spelling of each name, in order and on this thread, and throws as `demangle`
// would. Free threads of the pool help with a long list.
void demangle_each(std::span<const std::string_view> names, DemanglingBudget& budget,
                   const std::function<void(size_t, std::string)>& visit);

// For a message, in which the raw name will do.
std::string demangle_or_keep(std::string_view raw, DemanglingBudget& budget);

// Text that the raw name of every symbol holds whose spelling matches `pattern`; empty if there is none.
// Looking for it first spares nearly all demangling.
std::string mangled_needle(const Pattern& pattern);

}  // namespace wheelgate
