#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>

namespace wheelgate {

// Calls `visit` with each line that split_lines gives, and its number from 1, without making a list of them.
template <typename Visit>
void for_each_line(std::string_view text, Visit visit) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  for (size_t number = 1; !text.empty(); ++number) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    if (line.ends_with('\r')) line.remove_suffix(1);
    visit(line, number);
  }
}

}  // namespace wheelgate
