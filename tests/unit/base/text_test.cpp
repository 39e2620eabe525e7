#include "base/text.h"

#include <doctest/doctest.h>

namespace wheelgate {

TEST_CASE("sizes tell decimal from binary units") {
  CHECK(parse_size("850 MiB") == 850ULL << 20U);
  CHECK(parse_size("1.5gb") == 1'500'000'000);
  CHECK(parse_size("12") == 12);
  for (const char* bad : {"", "MiB", "-1", "1 M", "1,5 GB", "1e3", "99999999999 TiB"}) CHECK_FALSE(parse_size(bad));
  CHECK(format_size(1536) == "1.5 KiB");
}

TEST_CASE("numbers inside text order by value") {
  CHECK(compare_naturally("GLIBC_2.9", "GLIBC_2.10") < 0);
  CHECK(compare_naturally("2.2.5", "2.2") > 0);
  CHECK(compare_naturally("007", "7") == 0);
}

TEST_CASE("lines lose their endings and the byte order mark") {
  CHECK(split_lines("\xEF\xBB\xBFx\r\n\ny\n") == std::vector<std::string_view>{"x", "", "y"});
  CHECK(split_lines("").empty());
}

}  // namespace wheelgate
