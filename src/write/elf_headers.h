#pragma once

// An ELF file's two tables of headers, with every field, so that they can be written back.

#include "binary/elf_file.h"
#include "write/patch.h"

namespace wheelgate {

struct ProgramHeader {
  uint64_t type = 0, flags = 0, offset = 0, address = 0, physical_address = 0, size = 0, memory_size = 0, alignment = 0;
};

struct SectionHeader {
  uint64_t name = 0, type = 0, flags = 0, address = 0, offset = 0, size = 0, link = 0, info = 0, alignment = 0,
           entry_size = 0;

  bool is_loaded() const { return (flags & 2) != 0; }
  uint64_t stored_size() const { return type == ElfSection::null || type == ElfSection::no_bits ? 0 : size; }
};

struct ElfHeaders {
  explicit ElfHeaders(std::string_view file);

  PackageBudget package_budget;
  Budget budget;
  ElfFile elf;
  std::endian order;
  std::vector<ProgramHeader> segments;
  std::vector<SectionHeader> sections;  // as in `elf`, until they are changed
  uint64_t names_index = 0;

  uint64_t segment_entry_size() const { return 8 + 6 * elf.word_size; }
  uint64_t segments_offset() const { return elf.word(elf.bytes, 24 + elf.word_size); }
  // Where the original has the byte that is loaded at `address`.
  uint64_t offset_of(uint64_t address) const;
  std::string_view contents_of(const SectionHeader& section) const;
  std::string word(uint64_t value) const { return encode_number(value, elf.word_size, order); }

  // Cuts off the table of sections if it ends the file. Throws for a program with an attachment that it finds by
  // looking at its own end.
  void open_end(Patch& file) const;
  void put_segments(Patch& file, uint64_t offset) const;
  void append_sections(Patch& file) const;
};

}  // namespace wheelgate
