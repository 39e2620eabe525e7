#pragma once

// Whether an installer would put a package that was given with --with beside the audited one.

#include <optional>
#include <string>

#include "model/package.h"

namespace wheelgate {

// The requirement of `package` that rules out the version of `other`. Nothing if any of its requirements
// on that project admits it, under whatever marker, or if it has none.
std::optional<std::string> refusing_requirement(const Package& package, const Package& other);

// False if each is built for particular Pythons, and for none of the other's.
bool shares_a_python(const Package& a, const Package& b);

}  // namespace wheelgate
