// Compares a needle's first and last bytes with many places at once, and the rest only where both agree.
// Sixteen bytes is what every x86-64 and 64-bit Arm processor has, so nothing is chosen at run time.

#include "base/search.h"

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

namespace wheelgate {
namespace {

using TextLanes = char __attribute__((vector_size(16)));
constexpr size_t block_size = 4 * sizeof(TextLanes);

TextLanes load(const char* bytes) {
  TextLanes lanes;
  std::memcpy(&lanes, bytes, sizeof(lanes));
  return lanes;
}

bool may_start_in(const char* block, std::string_view needle) {
  const auto agree = [&](size_t part) {
    const char* start = block + part * sizeof(TextLanes);
    return (load(start) == needle.front()) & (load(start + needle.size() - 1) == needle.back());
  };
  const auto halves = std::bit_cast<std::array<uint64_t, 2>>(agree(0) | agree(1) | agree(2) | agree(3));
  return (halves[0] | halves[1]) != 0;
}

}  // namespace

size_t find_needle(std::string_view text, std::string_view needle) {
  if (needle.size() < 2) return text.find(needle);
  const size_t reach = block_size + needle.size() - 1;
  size_t at = 0;
  for (; at + reach <= text.size(); at += block_size) {
    if (!may_start_in(text.data() + at, needle)) continue;
    if (const size_t found = text.substr(at, reach).find(needle); found != std::string_view::npos) return at + found;
  }
  return text.find(needle, at);
}

}  // namespace wheelgate
