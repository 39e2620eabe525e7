#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "base/error.h"

namespace wheelgate {

// A view of untrusted bytes with a byte order. Any access out of bounds throws a `malformed` Error,
// so that a parser reads as a straight line.
class Bytes {
 public:
  Bytes() = default;
  explicit Bytes(std::string_view data, std::endian order = std::endian::little) : data_(data), order_(order) {}

  std::string_view view() const { return data_; }
  uint64_t size() const { return data_.size(); }
  Bytes in_order(std::endian order) const { return Bytes(data_, order); }
  bool holds(uint64_t offset, uint64_t length) const { return offset <= size() && length <= size() - offset; }

  // `what` names the structure in the error.
  Bytes slice(uint64_t offset, uint64_t length, std::string_view what = "a field") const {
    if (!holds(offset, length)) {
      malformed("{} ({} bytes at offset {}) runs past the end, at {}", what, length, offset, size());
    }
    return Bytes(data_.substr(offset, length), order_);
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
    const std::string_view field = slice(offset, sizeof(T)).data_;
    std::memcpy(&value, field.data(), field.size());
    return order_ == std::endian::native ? value : std::byteswap(value);
  }
  uint8_t u8(uint64_t offset) const { return read<uint8_t>(offset); }
  uint16_t u16(uint64_t offset) const { return read<uint16_t>(offset); }
  uint32_t u32(uint64_t offset) const { return read<uint32_t>(offset); }
  uint64_t u64(uint64_t offset) const { return read<uint64_t>(offset); }

  std::string_view c_string(uint64_t offset) const {
    const std::string_view rest = from(offset, "a string").data_;
    const size_t end = rest.find('\0');
    if (end == std::string_view::npos) malformed("the string at offset {} has no end", offset);
    return rest.substr(0, end);
  }

 private:
  std::string_view data_;
  std::endian order_ = std::endian::little;
};

}  // namespace wheelgate
