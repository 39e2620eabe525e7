#pragma once

#include "binary/elf_relocations.h"

namespace wheelgate {

// Throws for a library whose headers would make glibc refuse it or crash. The kernel is less strict with a program.
void check_elf_library(const ElfFile& elf, const ElfRelocations& relocations, const Binary& binary);

}  // namespace wheelgate
