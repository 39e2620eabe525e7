#pragma once

// An ELF file has a header and two tables that describe the same bytes: segments, which the loader goes by, and
// sections, which linkers and debuggers go by and which may be absent. Addresses and sizes are words of 4 or 8 bytes.

#include <cstdint>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "binary/budget.h"

namespace wheelgate {

struct ElfSegment {
  enum Type : uint32_t {
    load = 1,
    dynamic = 2,
    interpreter = 3,
    note = 4,
    headers = 6,
    thread_local_data = 7,
    unwind_index = 0x6474e550,
    stack = 0x6474e551,
    read_only = 0x6474e552,
    property = 0x6474e553,
  };
  uint32_t type = 0;
  bool is_executable = false;
  bool is_writable = false;

  uint64_t offset = 0;
  uint64_t address = 0;
  uint64_t size = 0;  // in the file
  uint64_t memory_size = 0;
  uint64_t alignment = 0;
};

struct ElfSection {
  enum Type : uint32_t { null = 0, bits = 1, symbols = 2, note = 7, no_bits = 8, dynamic_symbols = 11 };
  std::string_view name;
  uint32_t type = 0;
  bool is_loaded = false;
  bool is_executable = false;
  uint64_t address = 0;
  uint64_t offset = 0;
  uint64_t size = 0;  // in the file
  uint32_t link = 0;
};

struct ElfFile {
  enum Type : uint16_t { relocatable = 1, executable = 2, shared = 3 };
  enum Machine : uint16_t { mips = 8, s390 = 22, alpha = 0x9026 };
  Bytes bytes;
  uint64_t word_size = 8;
  uint16_t type = 0;
  uint16_t machine = 0;
  std::vector<ElfSegment> segments;
  std::vector<ElfSection> sections;

  bool is_64() const { return word_size == 8; }
  uint64_t word(Bytes from, uint64_t offset) const { return is_64() ? from.u64(offset) : from.u32(offset); }
  uint64_t symbol_size() const { return is_64() ? 24 : 16; }
  uint32_t flags() const { return bytes.u32(24 + 3 * word_size); }
  // The one of a type that the loader goes by; null if there is none.
  const ElfSegment* segment(uint32_t of_type) const;
  const ElfSection* section(uint32_t of_type) const;
  // The bytes that are loaded at `address`, up to the end of their segment.
  Bytes at_address(uint64_t address, std::string_view what) const;
};

inline uint64_t round_up(uint64_t size, uint64_t alignment) { return (size + alignment - 1) / alignment * alignment; }

// Reads no more than it takes to tell the machine.
ElfFile read_elf_header(std::string_view file);
// Fills in the segments and sections. Each section lies within the file.
void read_elf_tables(ElfFile& elf, Budget& budget);

}  // namespace wheelgate
