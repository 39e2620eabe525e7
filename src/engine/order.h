#pragma once

// How values of each type compare.

#include "facts/fact.h"

namespace wheelgate {

// Whether a limit says anything about a value: GLIBC_2.28 says nothing about GLIBCXX_3.4.30.
bool is_governed(ValueType type, std::string_view value, std::string_view limit);

// Negative, zero or positive; nothing if `value` is not of the type. A version may follow a name, as in GLIBC_2.34.
std::optional<int> compare_to_limit(ValueType type, std::string_view value, std::string_view limit);

// Whether two versions are equal, or one continues the other as 9.5.1.17 does 9.5.1.
bool versions_agree(std::string_view a, std::string_view b);

// A size in the units that people read; any other value as it is.
std::string for_people(ValueType type, std::string_view value);

}  // namespace wheelgate
