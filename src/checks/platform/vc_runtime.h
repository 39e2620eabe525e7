#pragma once

// How a package uses Microsoft's C and C++ runtimes, of which Windows itself has only the Universal CRT.

#include "facts/fact.h"
#include "loader/linkage.h"

namespace wheelgate {

bool is_among(const std::vector<Pattern>& patterns, std::string_view name);

// Whether it is a DLL of the redistributable that must be there to load, and that neither Python nor a dependency
// brings.
bool needs_redistributable(const Analysis& analysis, const Library& library);

bool is_windows_code(const Context& context, const Binary& binary);

// 14.4 of 14.41: the last digit is an update that needs no newer runtime.
DottedVersion toolset_of(const Binary& binary);

// Of the files that use this runtime, the one that was linked by the newest toolset; null if there is none.
const Linked* newest_user(const Context& context, const Binary& runtime, bool counts_programs);

std::optional<SkipReason> unless_windows_wheel(const Context& context);

}  // namespace wheelgate
