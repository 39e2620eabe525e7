#pragma once

#include "base/bytes.h"

namespace wheelgate {

// Reads one item after another from a table of Mach-O or WebAssembly.
class ByteCursor {
 public:
  explicit ByteCursor(Bytes bytes, uint64_t position = 0) : bytes_(bytes), position_(position) {}

  uint64_t position() const { return position_; }
  bool at_end() const { return position_ >= bytes_.size(); }
  uint8_t byte() { return bytes_.u8(position_++); }

  // LEB128: seven bits a byte, lowest first.
  uint64_t number() {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 70; shift += 7) {
      const uint8_t next = byte();
      value |= uint64_t{next & 0x7fU} << shift;
      if (next < 0x80) return value;
    }
    malformed("a number in its tables has no end");
  }

  // Up to a NUL.
  std::string_view string() {
    const std::string_view value = bytes_.c_string(position_);
    position_ += value.size() + 1;
    return value;
  }

  // A number, and then that many bytes.
  Bytes sized(std::string_view what) {
    const uint64_t size = number();
    const Bytes value = bytes_.slice(position_, size, what);
    position_ += size;
    return value;
  }

 private:
  Bytes bytes_;
  uint64_t position_;
};

}  // namespace wheelgate
