#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/binary.h"

namespace wheelgate {

// Python imports the extension module NAME from the file NAME[.TAG].so or NAME[.TAG].pyd, if it knows the tag, and
// calls the function PyInit_NAME there. A file named __init__ is the module of its folder.

// A file name of that form. The file may still be a plain library.
struct ModuleFile {
  std::string name;      // what follows PyInit_
  std::string_view tag;  // "cpython-312-x86_64-linux-gnu", "abi3" or empty
  bool is_pyd = false;

  bool has_python_tag() const;
};
std::optional<ModuleFile> parse_module_file(std::string_view path);

// The export that some Python would call to import the file; empty if there is none.
std::string_view find_entry_point(const ModuleFile& file, const Binary& binary);

// Whether the name is one that only an extension module has, as x.pyd and x.abi3.so are and x.so is not.
bool has_module_suffix(std::string_view path);

// By its name or, where that does not tell, by its entry point.
bool is_extension_module(std::string_view path, const Binary& binary);

}  // namespace wheelgate
