#include "analysis/claims.h"

#include <doctest/doctest.h>

#include "analysis/interpreters.h"
#include "base/text.h"
#include "made_package.h"

namespace wheelgate {

TEST_CASE("the oldest system that a package claims") {
  struct Case {
    std::string toml;
    std::string floor;
    bool is_assumed = false;
  };
  const std::string conda = "package.format = 'conda'\n";
  const auto depends = [&](std::string_view spec) {
    return conda + text("given.''.metadata = {{ field = 'depends', value = '{}' }}", spec);
  };
  const std::vector<Case> cases{{"package.platform = 'manylinux_2_28_x86_64.manylinux2014_x86_64'", "2.17"},
                                {"package.platform = 'manylinux_2_5_x86_64.manylinux_2_12_x86_64'", "2.5"},
                                {"package.platform = 'linux_x86_64'", ""},
                                {conda, "2.17", true},
                                {depends("__glibc >=2.28,<3.0.a0"), "2.28"},
                                {depends("__glibcxx >=2.28"), "2.17", true}};
  for (const Case& one : cases) {
    INFO(one.toml);
    const MadePackage made(one.toml);
    CHECK(oldest_claim(made.analysis).floor == DottedVersion(one.floor));
    CHECK(oldest_claim(made.analysis).is_floor_assumed == one.is_assumed);
  }
}

TEST_CASE("the oldest Python that a wheel claims") {
  const std::vector<std::array<std::string, 4>> cases{{"cp312", "cp312", ">=3.8", "CPython 3.12"},
                                                      {"cp314", "cp314t", ">=3.8", "CPython 3.14t"},
                                                      {"cp39", "abi3", ">=3.8", "CPython 3.9"},
                                                      {"cp39", "abi3", ">=3.11.2", "CPython 3.11"},
                                                      {"py3", "none", ">3.10", "CPython 3.10"}};
  for (const auto& [python, abi, range, oldest] : cases) {
    const MadePackage made(
        text("package = {{ python = '{}', abi = '{}' }}\n"
             "given.'demo-1.0.dist-info/METADATA'.metadata = {{ field = 'Requires-Python', value = '{}' }}",
             python, abi, range));
    CHECK(interpreters_of(made.analysis).at(0).title() == oldest);
  }
}

}  // namespace wheelgate
