// Shift-or over eight buckets of needles at once. Byte i of the state has a clear bit for each bucket whose needles
// could account for the last i + 1 bytes of text, so a clear bit in the top byte is worth an exact comparison.

#include "package/needles.h"

#include <algorithm>

namespace wheelgate {

NeedleSet::NeedleSet(std::vector<std::string> needles) {
  // Short needles weaken a bucket's filter, so they are kept together.
  std::ranges::stable_sort(needles, {}, &std::string::size);
  mismatches_.fill(UINT64_MAX);
  for (size_t index = 0; index < needles.size(); ++index) {
    const size_t bucket = index * bucket_count / needles.size();
    const std::string& needle = buckets_[bucket].emplace_back(std::move(needles[index]));
    const size_t padding = window - std::min(window, needle.size());
    for (size_t i = 0; i < window; ++i) {
      const uint64_t keep = ~(uint64_t{1} << (8 * i + bucket));
      if (i >= padding) {
        mismatches_[static_cast<uint8_t>(needle[i - padding])] &= keep;
      } else {
        for (uint64_t& mask : mismatches_) mask &= keep;
      }
    }
  }
}

size_t NeedleSet::find(std::string_view text) const {
  if (buckets_[0].empty()) return std::string_view::npos;
  uint64_t state = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    state = state << 8 | mismatches_[static_cast<uint8_t>(text[at])];
    if (state >> 56 == 0xFF) [[likely]]
      continue;
    for (uint64_t open = ~state >> 56; open != 0; open &= open - 1) {
      for (const std::string& needle : buckets_[__builtin_ctzll(open)]) {
        const size_t seen = std::min(window, needle.size());
        if (seen <= at + 1 && text.substr(at + 1 - seen).starts_with(needle)) return at;
      }
    }
  }
  return std::string_view::npos;
}

}  // namespace wheelgate
