#pragma once

#include "checks/metadata/faults.h"

namespace wheelgate {

// Judges the fields of a METADATA or PKG-INFO file, all but Requires-Dist and Requires-Python, by the core metadata
// specification. The files that License-File names belong in `licence_folder`, which is empty or ends in a slash.
void check_core_metadata(const Context& context, const std::string& licence_folder, const Faults& faults);

}  // namespace wheelgate
