#pragma once

#include "base/tree.h"

namespace wheelgate {

// Each node's origin is "name:line". Throws a `usage` Error with the same.
Tree parse_toml(std::string_view toml, const std::string& name);

// `value` as it would be written after an equals sign.
std::string to_toml(const Tree& value);

}  // namespace wheelgate
