#pragma once

#include "repair/trace.h"

namespace wheelgate {

// The file name that each library to bundle gets. Two wheels give a library the same name only if it and all that it
// leads to are the same, because a process that imports both loads only one library of that name.
std::map<const MachineFile*, std::string> name_libraries(const Analysis& analysis, const Trace& trace,
                                                         const RepairSettings& settings);

}  // namespace wheelgate
