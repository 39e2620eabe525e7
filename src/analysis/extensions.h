#pragma once

// The extension modules of a package, and which Pythons import them.

#include "analysis/claims.h"
#include "analysis/interpreters.h"
#include "model/module_file.h"

namespace wheelgate {

// A library with a module's file name, under site-packages. It may still be a plain library, opened through ctypes.
struct Extension : ModuleFile {
  std::string_view entry_point;  // empty if it exports none for `name`
};

// Null for any other file.
const Extension* extension_of(const Analysis& analysis, const Binary& binary);

// Whether a symbol is the entry point of any module.
bool is_entry_point(std::string_view symbol);
bool is_python_symbol(std::string_view symbol);

// The suffix that the Python gives its own modules, as ".cpython-312-darwin.so".
std::string native_suffix(const Interpreter& python, const PlatformClaim& claim);
// Whether the Python looks at a file of this name.
bool can_import(const Interpreter& python, const PlatformClaim& claim, const Extension& extension);

// Whether it is a module that some claimed Python imports.
bool is_importable(const Analysis& analysis, const Binary& binary);

// Whether it is a module whose name says that it is for a Python that the package does not claim.
bool is_for_other_python(const Analysis& analysis, const Binary& binary);

// Whether a Python that passes over the module imports its source instead, which Cython and mypyc leave beside it.
bool has_source(const Analysis& analysis, const Member& member);

}  // namespace wheelgate
