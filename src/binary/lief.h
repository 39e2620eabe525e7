#pragma once

// The one way to LIEF, which copies all that it is given and makes the best of damage in silence. So it gets only what
// our own readers have accepted, within a limit. Each function throws a `malformed` Error if LIEF refuses the bytes,
// and an `io` Error if LIEF cannot be loaded. Threads may call them at once, and then take turns.

#include <string_view>
#include <vector>

#include "binary/lief/module.h"

namespace wheelgate {

// An independent reading of a whole ELF, Mach-O or PE file, with one entry for each slice. Throws a `limit` Error for a
// file over `reread-size`, as LIEF takes several times that much memory.
std::vector<LiefLinkage> reread_with_lief(std::string_view file);

// See LiefModule. The caller bounds the size of these inputs.
LiefVersionInfo parse_version_info(std::string_view resource);
LiefLoadConfig parse_load_config(std::string_view file);
LiefSignature parse_authenticode(std::string_view der);

}  // namespace wheelgate
