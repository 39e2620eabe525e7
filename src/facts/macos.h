#pragma once

#include <string>
#include <vector>

#include "facts/fact.h"

namespace wheelgate {

// The oldest macOS tag that the binaries allow, for each architecture that the package claims or else holds.
const std::vector<std::string>& earned_macos_tags(const Context& context);

}  // namespace wheelgate
