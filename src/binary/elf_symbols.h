#pragma once

#include "binary/elf_file.h"
#include "binary/elf_relocations.h"
#include "binary/names.h"
#include "binary/request.h"
#include "model/binary.h"

namespace wheelgate {

struct ElfLoaderTables {
  ElfDynamic dynamic;
  ElfRelocations relocations;
};

// Adds what the loader reads: libraries, search paths, flags, versions, exports and imports.
ElfLoaderTables read_elf_dynamic(const ElfFile& elf, const Request& request, Binary& binary, Names& names);
// The name that the linker's symbol table gives a function; empty if it gives none.
std::string elf_function_name(const ElfFile& elf, uint64_t address, Budget& budget);
// Adds the definitions in the linker's symbol table: those asked for, and an object file's exports and imports.
void read_elf_symbols(const ElfFile& elf, const Request& request, Binary& binary, Names& names);

}  // namespace wheelgate
