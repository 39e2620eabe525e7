#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace wheelgate {

// Looks for many short strings in one pass, at about a cycle a byte.
class NeedleSet {
 public:
  NeedleSet() = default;
  // None may be empty.
  explicit NeedleSet(std::vector<std::string> needles);

  // The offset of a byte within the first needle found in `text`, or npos.
  size_t find(std::string_view text) const;

 private:
  static constexpr size_t window = 8;
  static constexpr size_t bucket_count = 8;

  // Whether a needle of one of the `open` buckets fits with the end of its window at `at`.
  bool confirms(std::string_view text, size_t at, uint8_t open) const;

  std::array<std::vector<std::string>, bucket_count> buckets_;
  // For each byte value, eight zeros and then its mask. A load that starts among the zeros gives the mask shifted.
  std::array<uint8_t, window * 2 * 257> masks_{};
};

}  // namespace wheelgate
