#pragma once

#include "binary/code_outline.h"
#include "binary/elf_symbols.h"

namespace wheelgate {

// The outline refers to the arguments.
CodeOutline outline_elf_code(const ElfFile& elf, const ElfLoaderTables& tables, Budget& budget);

}  // namespace wheelgate
