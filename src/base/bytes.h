#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace wheelgate {

// The parts of a file that were left out of its copy, and read as zeros there.
struct OmittedRanges {
  struct Range {
    uint64_t start = UINT64_MAX;
    uint64_t end = UINT64_MAX;
  };
  const char* file = nullptr;  // the copy
  std::vector<Range> ranges;   // in order
  mutable std::atomic<bool> was_read = false;

  Range first_ending_after(uint64_t offset) const {
    const auto found = std::ranges::upper_bound(ranges, offset, {}, &Range::end);
    return found != ranges.end() ? *found : Range();
  }
  bool overlaps(uint64_t offset, uint64_t length) const {
    return length > 0 && first_ending_after(offset).start < offset + length;
  }
};

// A view of untrusted bytes with a byte order. Any access out of bounds throws a `malformed` Error,
// so that a parser reads as a straight line.
class Bytes {
 public:
  Bytes() = default;
  explicit Bytes(std::string_view data, std::endian order = std::endian::little) : data_(data), order_(order) {}

  // The same bytes, where any read that overlaps one of the ranges sets their `was_read`. `omitted` may be null.
  Bytes guarded_by(const OmittedRanges* omitted) const {
    Bytes guarded(data_, order_);
    if (omitted != nullptr && omitted->overlaps(data_.data() - omitted->file, size())) guarded.omitted_ = omitted;
    return guarded;
  }

  // This counts as a read of all the bytes.
  std::string_view view() const {
    if (omitted_ != nullptr) omitted_->was_read = true;
    return data_;
  }
  // Where the bytes lie, for a caller that does not read them.
  std::string_view extent() const { return data_; }
  bool starts_with(std::string_view magic) const {
    return holds(0, magic.size()) && slice(0, magic.size()).view() == magic;
  }
  uint64_t size() const { return data_.size(); }
  Bytes in_order(std::endian order) const { return Bytes(data_, order).guarded_by(omitted_); }
  bool holds(uint64_t offset, uint64_t length) const { return offset <= size() && length <= size() - offset; }

  // `what` names the structure in the error.
  Bytes slice(uint64_t offset, uint64_t length, std::string_view what = "a field") const {
    if (!holds(offset, length)) {
      malformed("{} ({} bytes at offset {}) runs past the end, at {}", what, length, offset, size());
    }
    return Bytes(data_.substr(offset, length), order_).guarded_by(omitted_);
  }

  Bytes from(uint64_t offset, std::string_view what = "a field") const {
    return slice(offset, offset <= size() ? size() - offset : 0, what);
  }

  Bytes table(uint64_t offset, uint64_t count, uint64_t entry_size, std::string_view what) const {
    uint64_t length = 0;
    if (__builtin_mul_overflow(count, entry_size, &length)) malformed("{} claims {} entries", what, count);
    return slice(offset, length, what);
  }

  template <std::integral T>
  T read(uint64_t offset) const {
    T value;
    const std::string_view field = slice(offset, sizeof(T)).view();
    std::memcpy(&value, field.data(), field.size());
    return order_ == std::endian::native ? value : std::byteswap(value);
  }
  uint8_t u8(uint64_t offset) const { return read<uint8_t>(offset); }
  uint16_t u16(uint64_t offset) const { return read<uint16_t>(offset); }
  uint32_t u32(uint64_t offset) const { return read<uint32_t>(offset); }
  uint64_t u64(uint64_t offset) const { return read<uint64_t>(offset); }

  uint64_t leading_zeros() const {
    return slice(0, std::min<uint64_t>(data_.find_first_not_of('\0'), size())).view().size();
  }

  std::string_view c_string(uint64_t offset) const {
    const std::string_view rest = from(offset, "a string").data_;
    const size_t end = rest.find('\0');
    if (end == std::string_view::npos) malformed("the string at offset {} has no end", offset);
    return slice(offset, end + 1).view().substr(0, end);
  }

 private:
  std::string_view data_;
  std::endian order_ = std::endian::little;
  const OmittedRanges* omitted_ = nullptr;  // null unless `data_` overlaps one of them
};

}  // namespace wheelgate
