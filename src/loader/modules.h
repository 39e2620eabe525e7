#pragma once

// What tells a Python extension module from a plain library.

#include <string_view>

#include "model/binary.h"

namespace wheelgate {

// Whether the name is one that only an extension module has, as x.pyd and x.abi3.so are and x.so is not.
bool has_module_suffix(std::string_view path);

// By its name or, where that does not tell, by its entry point.
bool is_extension_module(std::string_view path, const Binary& binary);

}  // namespace wheelgate
