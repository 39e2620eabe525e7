#pragma once

#include <string>
#include <string_view>

namespace wheelgate {

// Text from a package, made safe to print: control characters, direction overrides and bytes that are not UTF-8 are
// written as escapes, and so is whatever a CI runner would take for a command.
std::string printable(std::string_view text);

// Breaks prose into lines of at most `width`; those after the first start with `indent` spaces.
std::string wrapped(std::string_view prose, size_t indent, size_t width = 110);

enum class Style { bold, dim, red, yellow, green };

struct Painter {
  bool has_color = false;
  std::string operator()(Style style, std::string_view text) const;
};

}  // namespace wheelgate
