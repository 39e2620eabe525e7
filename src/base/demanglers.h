#pragma once

// The two halves of base/demangle.h. Each gives nothing for a name that is not valid, or is beyond its limits.

#include <optional>
#include <string>
#include <string_view>

#include "base/text.h"

namespace wheelgate {

std::optional<std::string> demangle_itanium(std::string_view raw);
std::optional<std::string> demangle_msvc(std::string_view raw);

constexpr bool is_word_character(char c) { return is_alnum(c) || c == '_'; }

}  // namespace wheelgate
