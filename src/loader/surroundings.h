#pragma once

// The folders that a loader searches because of where a package is installed: a conda prefix, an image, or beside
// Python code that adds some.

#include "loader/process.h"
#include "loader/python_hints.h"

namespace wheelgate {

void plan_surroundings(ScanPlan& plan);

// `packages` are those of the layout, the audited one first.
Surroundings surroundings_of(const Layout& layout, std::span<const Package* const> packages, const Platform& platform,
                             const PythonHints& hints);

// The folders that hold a library, in the order of the layout.
std::vector<const Node*> library_folders(const Layout& layout);

}  // namespace wheelgate
