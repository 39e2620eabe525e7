#pragma once

#include <string_view>

#include "model/package.h"

namespace wheelgate {

// Whether a file with this name, or with this suffix, is a module that Python imports without reading source.
bool is_compiled_module(std::string_view path);
// Whether the package installs any module.
bool has_modules(const Package& package);

// Python identifiers with dots between them. Every character outside ASCII counts as a letter.
bool is_dotted_name(std::string_view name);

}  // namespace wheelgate
