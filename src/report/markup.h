#pragma once

// What the formats for other programs share.

#include <span>
#include <string>
#include <string_view>

#include "policy/rule.h"

namespace wheelgate {

// For an element or a quoted attribute of XML or HTML. `text` is printable already, but for its line ends.
std::string xml_escaped(std::string_view text);

// Each item printable, on a line of its own.
std::string printable_lines(std::span<const std::string> items);

// At most `size` bytes of `text`, cut between characters, and then "..." if there was more.
std::string clipped(std::string_view text, size_t size);

// The rule's `see`, for no finding in particular.
std::string general_command(const Rule& rule);

// The rule's `link` if it is a plain web address, else nothing.
std::string web_link(const Rule& rule);

}  // namespace wheelgate
