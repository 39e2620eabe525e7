#pragma once

// One editor for each format. Each takes a file that its reader has accepted, and none moves code or data.
// What cannot be done is an `unsupported` Error, whose text leaves it to the caller to name the file.

#include "model/repair_plan.h"
#include "write/patch.h"

namespace wheelgate {

void edit_elf(Patch& file, const SliceEdit& edit);
void edit_pe(Patch& file, const SliceEdit& edit);

// Both remove the debug information and the linker's symbol table.
void strip_elf(Patch& file);
void strip_pe(Patch& file);

// Writes a thin or fat file. Where room is short, it changes the edits of `planned` to shorter ones of the same effect.
void write_macho(std::string_view file, const Release& release, PlannedBinary& planned, const ByteSink& sink);

}  // namespace wheelgate
