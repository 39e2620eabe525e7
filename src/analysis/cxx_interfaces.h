#pragma once

// libstdc++ has two std::string and std::list, chosen by _GLIBCXX_USE_CXX11_ABI, and mangles them differently. Only
// the names by which libraries call each other matter: one with a C interface may use either inside, and toolsets
// put some of std's own new symbols into old builds.

#include <set>

#include "analysis/analysis.h"

namespace wheelgate {

struct CxxInterface {
  struct Use {
    uint64_t count = 0;
    std::string_view example;
    std::set<std::string_view> scopes;
  };
  const Member* member = nullptr;
  std::array<Use, 2> uses;

  // A library with a fair share of both serves both on purpose.
  std::optional<size_t> abi() const {
    constexpr uint64_t stray_ratio = 10;
    if (uses[0].count > stray_ratio * uses[1].count) return 0;
    return uses[1].count > stray_ratio * uses[0].count ? std::optional(1) : std::nullopt;
  }
};

const std::vector<CxxInterface>& cxx_interfaces_of(const Analysis& analysis);

}  // namespace wheelgate
