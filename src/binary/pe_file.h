#pragma once

// A PE file starts as a DOS program, whose header gives the offset of "PE\0\0". After that come the COFF header, an
// "optional" header that ends in a list of directories, and the sections. Tables refer to each other by address.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "binary/budget.h"

namespace wheelgate {

enum class PeDirectory {
  exports = 0,
  imports = 1,
  resources = 2,
  exceptions = 3,
  certificates = 4,
  load_config = 10,
  delay_imports = 13,
  clr = 14
};

struct PeSection {
  std::string name;
  uint32_t address = 0;
  uint32_t memory_size = 0;
  uint32_t offset = 0;
  uint32_t size = 0;         // in the file, less padding
  uint32_t mapped_size = 0;  // in the file, with as much of the padding as is loaded
  bool is_executable = false;
};

struct PeFile {
  static constexpr uint64_t symbol_size = 18;
  Bytes bytes;
  Bytes coff;
  Bytes optional;
  Bytes directories;
  bool is_64 = true;
  std::vector<PeSection> sections;  // in the order of their addresses
  Bytes symbols;                    // MinGW's linker leaves COFF's symbol table in
  Bytes strings;

  uint16_t dll_characteristics() const { return optional.u16(70); }
  // 0 if there is no such directory.
  uint32_t address_of(PeDirectory directory) const;
  uint32_t size_of(PeDirectory directory) const;
  // Null if no section holds the address.
  const PeSection* section_at(uint32_t address) const;
  // Where in the file the byte is that is loaded at `address`.
  std::optional<uint64_t> find_offset(uint32_t address) const;
  uint64_t offset_of(uint32_t address, std::string_view what) const;
  // Not cut at the end of the section: a table's final zeros may lie in its padding.
  Bytes at_address(uint32_t address, std::string_view what) const { return bytes.from(offset_of(address, what)); }
};

// `start` is the offset of "PE\0\0". Each section lies within the file.
PeFile read_pe_headers(Bytes bytes, uint64_t start, Budget& budget);

}  // namespace wheelgate
