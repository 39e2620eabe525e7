#pragma once

// How a package's Python code imports its extension modules. A module goes by the last part of its name.

#include "analysis/analysis.h"

namespace wheelgate {

// Whether the package is seen to be ready for an import of the extension module to fail, wherever it is seen to import
// it.
bool has_fallback(const Analysis& analysis, const Member& module);
// Whether importing one of the package's top-level names fails if this module does, by the import graph.
bool is_needed_on_import(const Analysis& analysis, const Member& module);
// Whether some __init__.py imports the module, so that it is probably loaded before any other.
bool is_imported_by_init(const Analysis& analysis, const Member& module);

// Whether the file is one whose imports and calls tell how the package loads native code.
bool is_about_loading(const Analysis& analysis, const Member& member);

// The parts of the module's name, and the names that are taken from it.
std::vector<std::string_view> names_in(const PythonImport& import);

}  // namespace wheelgate
