#pragma once

#include "binary/elf_file.h"
#include "binary/names.h"
#include "binary/request.h"
#include "model/binary.h"

namespace wheelgate {

// Adds what the loader reads: libraries, search paths, versions, exports and imports.
void read_elf_dynamic(const ElfFile& elf, const Request& request, Binary& binary, Names& names);
// Adds the definitions in the linker's symbol table: those asked for, and an object file's exports and imports.
void read_elf_symbols(const ElfFile& elf, const Request& request, Binary& binary, Names& names);

}  // namespace wheelgate
