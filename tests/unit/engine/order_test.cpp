#include "engine/order.h"

#include <doctest/doctest.h>

namespace wheelgate {

TEST_CASE("a limit with a family governs only that family") {
  CHECK(is_governed(ValueType::version, "GLIBC_2.34", "GLIBC_2.28"));
  CHECK(is_governed(ValueType::version, "GLIBC_PRIVATE", "GLIBC_2.28"));
  CHECK_FALSE(is_governed(ValueType::version, "GLIBCXX_3.4", "GLIBC_2.28"));
  CHECK(compare_to_limit(ValueType::version, "GLIBC_2.4", "2.28") < 0);
  CHECK(compare_to_limit(ValueType::version, "2.0rc1", "2") < 0);
  CHECK_FALSE(compare_to_limit(ValueType::version, "GLIBC_PRIVATE", "2.28"));
}

TEST_CASE("versions agree part by part") {
  CHECK(versions_agree("9.5.1.17", "9.5.1"));
  CHECK(versions_agree("2.01", "2.1.0"));
  CHECK_FALSE(versions_agree("2.1", "2.19"));
}

}  // namespace wheelgate
