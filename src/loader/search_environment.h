#pragma once

// The folders that a loader searches because of where a package is installed: a conda prefix, an image, or beside
// Python code that adds some.

#include "loader/process.h"
#include "loader/python_hints.h"
#include "model/scan_plan.h"

namespace wheelgate {

// The files of an image from which its loader takes folders. Every scan keeps them.
inline Probe loader_configuration() {
  return {Filter({"etc/ld.so.conf", "etc/ld.so.conf.d/**", "etc/ld-musl-*.path"}, GlobMode::path)};
}

// `packages` are those of the layout, the audited one first.
SearchEnvironment search_environment_of(const Layout& layout, std::span<const Package* const> packages,
                                        const Platform& platform, const PythonHints& hints);

// The folders that hold a library of those packages, in the order of the layout.
std::vector<const Node*> library_folders(const Layout& layout, const std::set<const Package*>& packages);

}  // namespace wheelgate
