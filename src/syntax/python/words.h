#pragma once

// Tests of eight bytes at once. A result has the top bit set in each byte that passes.

#include <bit>
#include <cstdint>
#include <cstring>

namespace wheelgate::python {

constexpr uint64_t each_byte = 0x0101'0101'0101'0101;
constexpr uint64_t top_bits = each_byte * 0x80;

// The first byte is the lowest.
inline uint64_t word_at(const char* place) {
  uint64_t word = 0;
  std::memcpy(&word, place, sizeof(word));
  return std::endian::native == std::endian::big ? std::byteswap(word) : word;
}

// The bytes from `low` to `high`, which are ASCII.
constexpr uint64_t bytes_between(uint64_t word, uint8_t low, uint8_t high) {
  const uint64_t ascii = word & ~top_bits;
  return (ascii + each_byte * (0x80 - low)) & ~(ascii + each_byte * (0x7F - high)) & ~word & top_bits;
}

// How many bytes pass before the first one that does not.
constexpr size_t leading_count(uint64_t passed) {
  return static_cast<size_t>(std::countr_zero(~passed & top_bits)) / 8;
}

}  // namespace wheelgate::python
