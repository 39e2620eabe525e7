#pragma once

// A fuzz target takes any bytes. It may throw an Error; any other exception, a sanitizer's report or a broken `law`
// is a fault.

#include <array>
#include <map>
#include <source_location>
#include <string>
#include <string_view>

#include "base/error.h"

namespace wheelgate::fuzz {

using Target = void (*)(std::string_view input);

std::map<std::string, Target, std::less<>>& targets();

struct Register {
  Register(const char* name, Target target) { targets().emplace(name, target); }
};

// Aborts unless it holds.
void law(bool holds, std::source_location where = std::source_location::current());

// What `work` returns. It must not throw even an Error.
auto surely(const auto& work, std::source_location where = std::source_location::current()) {
  try {
    return work();
  } catch (const Error&) {
    law(false, where);
    throw;
  }
}

// Whether `work` ends without an Error.
bool succeeds(const auto& work) {
  try {
    work();
    return true;
  } catch (const Error&) {
    return false;
  }
}

inline bool lies_within(std::string_view part, std::string_view whole) {
  return part.empty() || (part.data() >= whole.data() && part.data() + part.size() <= whole.data() + whole.size());
}

// Up to the first `separator`, or all of it.
std::string_view take_until(std::string_view& rest, std::string_view separator = "\n");

}  // namespace wheelgate::fuzz
