#pragma once

// What the packages' Python code does to help a loader, as far as its text shows. A folder or library counts when a
// file that makes the call also spells out its name. That errs towards "it is found", never towards an alarm.

#include <set>

#include "loader/layout.h"

namespace wheelgate {

struct PythonHints {
  std::vector<const Node*> dll_folders;   // os.add_dll_directory
  std::vector<const Node*> path_folders;  // put on PATH
  bool adds_unknown_folders = false;
  std::set<std::string, std::less<>> opened;                  // the stems of libraries that ctypes or the like may open
  std::set<std::string, std::less<>> opened_on_import;        // those that a top-level __init__.py names
  std::set<std::string, std::less<>> opened_without_handler;  // by a file whose call of ctypes is in no `try`
  std::set<const Node*> opened_folders;                       // whose libraries are opened one after the other
  bool uses_rtld_global = false;
};

// Reads the files of `packages` only. `library_folders` are those that hold a library.
PythonHints read_python_hints(const Analysis& analysis, const Layout& layout, const std::set<const Package*>& packages,
                              const std::vector<const Node*>& library_folders);

// "torch_cpu" for "lib/libtorch_cpu.so.2", "torch_cpu.dll" and "libtorch_cpu.so.*".
std::string library_stem(std::string_view name);

}  // namespace wheelgate
