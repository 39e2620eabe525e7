#pragma once

#include <string_view>

#include "base/error.h"
#include "base/text.h"

namespace wheelgate {

// What is left of a short text that is being parsed. Copy it to go back.
struct Cursor {
  std::string_view rest;

  bool at_end() const { return rest.empty(); }
  // NUL past the end.
  char peek(size_t ahead = 0) const { return ahead < rest.size() ? rest[ahead] : '\0'; }

  std::string_view take(size_t count) {
    const std::string_view taken = rest.substr(0, count);
    rest.remove_prefix(taken.size());
    return taken;
  }

  template <typename Predicate>
  std::string_view take_while(Predicate holds) {
    size_t count = 0;
    while (count < rest.size() && holds(rest[count])) ++count;
    return take(count);
  }

  bool accept(std::string_view word) {
    if (!rest.starts_with(word)) return false;
    take(word.size());
    return true;
  }

  void skip_blanks() {
    take_while([](char c) { return c == ' ' || c == '\t'; });
  }

  [[noreturn]] void expected(std::string_view what) const {
    if (at_end()) malformed("expected {} at the end", what);
    // Half a URL or token would not be recognised as a credential, so the quotation ends only between words.
    malformed("expected {} at '{}'", what, rest.substr(0, rest.find_first_of(" \t\n", 24)));
  }
};

constexpr bool is_word(char c) { return is_alnum(c) || c == '_'; }

}  // namespace wheelgate
