#pragma once

#include <doctest/doctest.h>

#include "analysis/analysis.h"
#include "engine/mock_package.h"
#include "syntax/toml.h"

namespace wheelgate {

inline const Policy& default_policy() {
  static const Policy policy = load_pack("builtin:default");
  return policy;
}

// A package, written in TOML as in a rule's test, and its analysis.
struct MadePackage {
  explicit MadePackage(std::string_view toml)
      : package(mock_package(parse_toml(toml, "test"), default_policy()).package) {}

  const Member& operator[](std::string_view path) const {
    const Member* member = package.find(path);
    REQUIRE(member != nullptr);
    return *member;
  }

  const Package package;
  const Analysis analysis{package, *default_policy().knowledge};
};

}  // namespace wheelgate
