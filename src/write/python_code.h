#pragma once

// The Python code that a repair adds.

#include "model/repair_plan.h"

namespace wheelgate {

// `source` with the hook before its first statement, but after its docstring and its imports from __future__.
std::string with_dll_hook(std::string_view source, const DllHook& hook);

std::string launcher_script(const ProgramLauncher& launcher);

}  // namespace wheelgate
