#pragma once

// What LIEF is asked. It copies whatever part of a file it is shown, makes the best of damage without saying so, and
// believes counts. So callers check the ranges first, and it sees nothing that points elsewhere in the file.

#include <span>
#include <string_view>

#include "model/binary.h"

namespace wheelgate {

// Adds to `binary` the install name, libraries, search paths and versions that a Mach-O file's `commands` give.
void decode_load_commands(std::string_view header, std::span<const std::string_view> commands, Binary& binary);

}  // namespace wheelgate
