// Shift-or over eight buckets of needles, eight bytes of text at a time. Each byte value has a mask: byte `d` of it has
// a bucket's bit set if no needle of that bucket has this value `d` places before the end of its first eight bytes.
// Each text byte lays its mask over its own place and the seven after it. A bit that is still clear at some place means
// that a needle of that bucket may end there, which is worth an exact comparison.

#include "base/needles.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace wheelgate {
namespace {

using Lanes = uint8_t __attribute__((vector_size(16)));

}  // namespace

NeedleSet::NeedleSet(std::vector<std::string> needles) {
  // Short needles weaken a bucket's filter, so they are kept together.
  std::ranges::stable_sort(needles, {}, &std::string::size);
  const auto mask = [&](size_t value, size_t distance) -> uint8_t& {
    return masks_[(2 * value + 1) * window + distance];
  };
  for (size_t value = 0; value < 256; ++value) std::fill_n(&mask(value, 0), window, 0xFF);
  for (size_t index = 0; index < needles.size(); ++index) {
    const size_t bucket = index * bucket_count / needles.size();
    const std::string_view start =
        std::string_view(buckets_[bucket].emplace_back(std::move(needles[index]))).substr(0, window);
    for (size_t distance = 0; distance < window; ++distance) {
      if (distance < start.size()) {
        mask(static_cast<uint8_t>(start[start.size() - 1 - distance]), distance) &= ~(1U << bucket);
      } else {
        for (size_t value = 0; value < 256; ++value) mask(value, distance) &= ~(1U << bucket);
      }
    }
  }
}

bool NeedleSet::confirms(std::string_view text, size_t at, uint8_t open) const {
  for (; open != 0; open &= open - 1) {
    for (const std::string& needle : buckets_[std::countr_zero(open)]) {
      const size_t seen = std::min(window, needle.size());
      if (text[at] == needle[seen - 1] && seen <= at + 1 && text.substr(at + 1 - seen).starts_with(needle)) return true;
    }
  }
  return false;
}

size_t NeedleSet::find(std::string_view text) const {
  if (buckets_[0].empty()) return std::string_view::npos;
  uint64_t carried = 0;
  std::array<char, window> last{};
  for (size_t at = 0; at < text.size(); at += window) {
    const char* block = text.data() + at;
    if (text.size() - at < window) {
      text.copy(last.data(), window, at);
      block = last.data();
    }
    Lanes ruled_out{};
#pragma GCC unroll 8
    for (size_t i = 0; i < window; ++i) {
      Lanes shifted;
      std::memcpy(&shifted, &masks_[(2 * size_t{static_cast<uint8_t>(block[i])} + 1) * window - i], sizeof shifted);
      ruled_out |= shifted;
    }
    const auto halves = std::bit_cast<std::array<uint64_t, 2>>(ruled_out);
    const uint64_t open = ~(halves[0] | carried);
    carried = halves[1];
    if (open == 0) [[likely]]
      continue;
    const auto places = std::bit_cast<std::array<uint8_t, window>>(open);
    for (size_t i = 0; i < window && at + i < text.size(); ++i) {
      if (places[i] != 0 && confirms(text, at + i, places[i])) return at + i;
    }
  }
  return std::string_view::npos;
}

}  // namespace wheelgate
