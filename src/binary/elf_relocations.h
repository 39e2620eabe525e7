#pragma once

#include <map>
#include <set>

#include "binary/elf_dynamic.h"

namespace wheelgate {

// What one pass over the dynamic relocations shows.
struct ElfRelocations {
  uint64_t symbol_count = 0;                // one more than the highest index that any of them names
  std::set<uint64_t> initial_exec_symbols;  // index 0 stands for variables that the file does not export
  bool has_ifuncs = false;
  std::vector<uint64_t> outermost_places;  // the lowest and the highest address that each table writes to
  // The functions that the loader calls once it has relocated the file. They are read for 64-bit files only.
  std::vector<uint64_t> initialisers;
};

ElfRelocations read_elf_relocations(const ElfFile& elf, const ElfDynamic& dynamic, Machine machine,
                                    const Request& request);

// The function of this file that a slot of the PLT's table leads to, if it leads to one.
std::optional<uint64_t> plt_target(const ElfFile& elf, const ElfDynamic& dynamic, uint64_t slot);

}  // namespace wheelgate
