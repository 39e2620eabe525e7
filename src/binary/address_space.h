#pragma once

#include <map>
#include <optional>
#include <string_view>

#include "base/bytes.h"
#include "binary/budget.h"
#include "model/binary.h"

namespace wheelgate {

// The data of a binary as its code sees it, by the addresses that its symbols count in.
class AddressSpace {
 public:
  // All three must outlive it.
  AddressSpace(std::string_view slice, const Binary& binary, Budget& budget);

  // From the address to the end of its section. Empty where the file has no data.
  Bytes at(uint64_t address) const;
  // The short run of printable text that starts there and ends in NUL; else empty.
  std::string_view string_at(uint64_t address) const;
  // Where the pointer that is stored there leads, once the loader has relocated it.
  std::optional<uint64_t> pointer_at(uint64_t address) const;

 private:
  std::optional<uint64_t> elf_addend_at(uint64_t address) const;

  Bytes slice_;
  const Binary& binary_;
  Budget& budget_;
  std::map<uint64_t, Bytes> by_address_;
};

// The bytes of a whole file, in the order in which it stores numbers.
Bytes in_file_order(std::string_view slice, const Binary& binary);

}  // namespace wheelgate
