#pragma once

// Which installed package a file of the build machine came with, by the records of dpkg, apk, rpm, conda or Homebrew.

#include <map>
#include <span>
#include <string>
#include <vector>

namespace wheelgate {

struct SystemPackage {
  std::string ecosystem;  // the type and namespace of its package URL: "deb/debian", "conda"
  std::string name;
  std::string version;
  std::string license;                     // as the records spell it; may be empty
  std::vector<std::string> license_files;  // paths, which start with the sysroot where they lie in it
};

// By file. `files` are real paths, and `sysroot` is empty for the host's own root. A file of no package is left out.
std::map<std::string, SystemPackage> find_system_packages(std::span<const std::string> files,
                                                          const std::string& sysroot);

}  // namespace wheelgate
