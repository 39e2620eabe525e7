#pragma once

#include <string_view>

namespace wheelgate {

// As `text.find(needle)`. That stops at each copy of the first byte, and memmem builds a table for each call.
size_t find_needle(std::string_view text, std::string_view needle);

inline bool has_needle(std::string_view text, std::string_view needle) {
  return find_needle(text, needle) != std::string_view::npos;
}

}  // namespace wheelgate
