#include "base/bytes.h"

#include <functional>

#include <doctest/doctest.h>

using namespace wheelgate;

TEST_CASE("a read is noticed exactly if it overlaps an omitted range") {
  const std::string file("abcd\0\0\0\0\0\0ef\0", 13);
  const auto is_noticed = [&](const std::function<void(Bytes)>& read) {
    const OmittedRanges omitted{file.data(), {{4, 8}}};
    read(Bytes(file).guarded_by(&omitted));
    return omitted.was_read.load();
  };
  CHECK_FALSE(
      is_noticed([](Bytes bytes) { bytes.u32(0), bytes.u32(8), bytes.c_string(10), bytes.starts_with("abcd"); }));
  CHECK_FALSE(is_noticed([](Bytes bytes) { bytes.slice(2, 8).extent(), bytes.from(8).leading_zeros(); }));
  CHECK(is_noticed([](Bytes bytes) { bytes.u32(1); }));
  CHECK(is_noticed([](Bytes bytes) { bytes.in_order(std::endian::big).from(6).u8(1); }));
  CHECK(is_noticed([](Bytes bytes) { bytes.c_string(0); }));
  CHECK(is_noticed([](Bytes bytes) { bytes.from(7).leading_zeros(); }));
  CHECK(is_noticed([](Bytes bytes) { bytes.view(); }));
}
