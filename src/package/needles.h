#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace wheelgate {

// Looks for many short strings in one pass, at about a cycle or two a byte.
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

  std::array<std::vector<std::string>, bucket_count> buckets_;
  std::array<uint64_t, 256> mismatches_{};
};

}  // namespace wheelgate
