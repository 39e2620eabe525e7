#pragma once

#include "base/text.h"

namespace wheelgate {

// Lets `text` print a type that has a `to_string`. Derive that type's fmt::formatter from this.
struct PrintedAsText {
  static constexpr const char* parse(fmt::format_parse_context& context) { return context.begin(); }
  static fmt::appender format(const auto& value, fmt::format_context& context) {
    fmt::appender out = context.out();
    for (const char c : to_string(value)) *out++ = c;
    return out;
  }
};

}  // namespace wheelgate
