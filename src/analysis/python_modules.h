#pragma once

#include "analysis/analysis.h"

namespace wheelgate {

// A `folder` has no __init__, so other packages may add to it.
enum class ModuleKind { folder, file, package };
using Modules = std::map<std::string, ModuleKind, std::less<>>;

// What can be imported once the package is installed, by dotted name.
Modules modules_of(const Package& package);
bool has_modules(const Package& package);
inline Modules installed_modules(const Analysis& analysis) { return modules_of(analysis.package); }

// Python identifiers with dots between them. Every character outside ASCII counts as a letter.
bool is_dotted_name(std::string_view name);
// Whether some release of Python 3 comes with this top-level module.
bool is_standard_module(const Analysis& analysis, std::string_view name);

}  // namespace wheelgate
