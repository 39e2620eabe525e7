#include "model/name.h"

#include <algorithm>

#include "base/text.h"

namespace wheelgate {
namespace {

bool is_separator(char c) { return c == '-' || c == '_' || c == '.'; }

}  // namespace

std::string normalize_name(std::string_view name) {
  std::string result;
  for (const char c : lower(name)) {
    if (!is_separator(c)) {
      result += c;
    } else if (!result.ends_with('-')) {
      result += '-';
    }
  }
  return result;
}

bool is_valid_name(std::string_view name) {
  return !name.empty() && is_alnum(name.front()) && is_alnum(name.back()) &&
         std::ranges::all_of(name, [](char c) { return is_alnum(c) || is_separator(c); });
}

}  // namespace wheelgate
