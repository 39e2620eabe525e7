#pragma once

// The two halves of base/demangle.h. Each gives nothing for a name that is not valid.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/text.h"

namespace wheelgate {

// What one name may take, and what it has taken. Effort is about the number of characters written.
struct DemanglingMeter {
  enum class Stop { too_long, too_deep, too_costly };
  uint64_t most_length = 0;
  uint64_t most_nesting = 0;
  uint64_t most_effort = 0;
  uint64_t effort = 0;

  // Each throws a Stop.
  void check_length(uint64_t length) const {
    if (length > most_length) throw Stop::too_long;
  }
  void check_nesting(uint64_t nesting) const {
    if (nesting > most_nesting) throw Stop::too_deep;
  }
  void set_effort(uint64_t total) {
    effort = total;
    if (effort > most_effort) throw Stop::too_costly;
  }
};

std::optional<std::string> demangle_itanium(std::string_view raw, DemanglingMeter& meter);
std::optional<std::string> demangle_msvc(std::string_view raw, DemanglingMeter& meter);
// Holds to the meter the length that an MSVC name has once its back references are written out.
void measure_msvc_name(std::string_view raw, DemanglingMeter& meter);

constexpr std::string_view digits = "0123456789";
constexpr bool is_word_character(char c) { return is_alnum(c) || c == '_'; }

}  // namespace wheelgate
