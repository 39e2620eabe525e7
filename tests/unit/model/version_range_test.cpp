#include "model/version_range.h"

#include <doctest/doctest.h>

#include "base/text.h"

namespace wheelgate {

TEST_CASE("the lowest version of a range") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {">=3.9", "3.9"},     {">3.9", "3.9.1"},  {"~=3.10", "3.10"},         {">=2.7,!=2.7.*,!=2.8.*", "2.9"},
      {"==3.11.*", "3.11"}, {">=3.9,<3.9", ""}, {">=3.9,!=3.9.0", "3.9.1"}, {">=3.5000", "3.5000"}};
  for (const auto& [range, lowest] : cases) {
    INFO(range);
    CHECK(parse_python_range(range).lowest().value_or(DottedVersion()) == DottedVersion(lowest));
  }
}

TEST_CASE("a range has a series if it has any release of it") {
  CHECK(parse_python_range(">=3.9.2").has_series({3, 9}));
  CHECK(parse_python_range("<=3.9").has_series({3, 9}));
  CHECK(parse_python_range("===3.9.0").has_series({3, 9}));
  CHECK(parse_python_range("==3.9.0rc1").has_series({3, 9}));
  CHECK_FALSE(parse_python_range("<3.9").has_series({3, 9}));
  CHECK_FALSE(parse_python_range("!=3.9.*").has_series({3, 9}));
  CHECK(parse_python_range("three").has_series({3, 9}));
}

TEST_CASE("dotted versions compare number by number") {
  CHECK(DottedVersion("2.4") < DottedVersion("2.10"));
  CHECK(DottedVersion("11") == DottedVersion("11.0"));
  CHECK(parse_symbol_version("CXXABI_TM_1").family == "CXXABI_TM");
  CHECK(parse_symbol_version("GLIBC_PRIVATE").number.empty());
}

}  // namespace wheelgate
