#pragma once

// Finds the absolute paths that a file hands to whoever builds against the package or runs it.

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace wheelgate {

struct PathMention {
  // `passed` reaches the consumer's compiler or linker as it stands. `prefix` is a .pc variable, which pkg-config can
  // redefine. `hint` is used only by some consumers.
  enum class Use { passed, prefix, hint };
  std::string path;  // with forward slashes
  size_t line = 0;
  std::string setting;  // the property, variable or field that holds it
  Use use = Use::passed;
};

// A CMake script that a package installs for find_package(). Search lists and guarded paths are left out.
std::vector<PathMention> paths_in_cmake(std::string_view script);
// A pkg-config file. Variables that no flag uses are left out.
std::vector<PathMention> paths_in_pkg_config(std::string_view content);
// A libtool archive.
std::vector<PathMention> paths_in_libtool(std::string_view content);
// A .pth file, each line of which is a folder for sys.path.
std::vector<PathMention> paths_in_pth(std::string_view content);
// A script's "#!" line.
std::vector<PathMention> paths_in_shebang(std::string_view line);

}  // namespace wheelgate
