#pragma once

// The dynamic segment is a list of (tag, value), through which the loader finds all its other tables.

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "binary/elf_file.h"
#include "binary/request.h"

namespace wheelgate {

enum class ElfTag : uint64_t {
  end = 0,
  needed = 1,
  plt_size = 2,
  hash = 4,
  strings = 5,
  symbols = 6,
  rela = 7,
  rela_size = 8,
  strings_size = 10,
  init = 12,
  soname = 14,
  rpath = 15,
  rel = 17,
  rel_size = 18,
  plt_format = 20,
  debug = 21,
  text_relocations = 22,
  plt = 23,
  bind_now = 24,
  init_array = 25,
  init_array_size = 27,
  runpath = 29,
  flags = 30,
  relr = 36,
  android_rel = 0x6000000f,
  android_rela = 0x60000011,
  android_relr = 0x6fffe000,
  gnu_hash = 0x6ffffef5,
  versions = 0x6ffffff0,
  flags_1 = 0x6ffffffb,
  version_definitions = 0x6ffffffc,
  version_needs = 0x6ffffffe,
  filter = 0x7fffffff,
};

struct ElfDynamic {
  std::vector<std::pair<ElfTag, uint64_t>> entries;

  // The last of a tag, as for the loader.
  std::optional<uint64_t> operator[](ElfTag tag) const;
};

// The pages of a long table are released each time that so many entries have been read.
constexpr uint64_t entries_between_releases = 1 << 14;

ElfDynamic read_elf_tags(const ElfFile& elf, const ElfSegment& segment, Budget& budget);

// Whether the dynamic segment is really there. A split debug file may keep its header and not its contents.
bool has_dynamic_symbols(const ElfFile& elf);

// The size of the dynamic symbol table, as far as its hash table shows.
uint64_t count_hashed_symbols(const ElfFile& elf, const ElfDynamic& dynamic);

}  // namespace wheelgate
