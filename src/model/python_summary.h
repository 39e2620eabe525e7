#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace wheelgate {

// What is kept of a Python source file. Nothing in it is evaluated, and comments and docstrings leave no trace.

struct PythonImport {
  std::string module;              // as written, with the leading dots of a relative import
  std::vector<std::string> names;  // of `from module import ...`
  uint32_t line = 0;               // where the statement starts
  // It is inside a compound statement, such as `try`, `if` or `def`, so importing the file need not run it.
  bool is_guarded = false;
  bool has_fallback = false;  // it is in a `try` whose handlers do not raise
};

struct PythonSummary {
  std::vector<PythonImport> imports;

  // What the file uses, going by the names in it.
  bool adds_dll_folder = false;  // os.add_dll_directory
  bool changes_path = false;     // os.environ["PATH"]
  bool opens_library = false;    // ctypes.CDLL, dlopen
  bool uses_ctypes = false;
  bool uses_rtld_global = false;
  bool imports_by_name = false;  // importlib.import_module
  bool names_import_error = false;
  bool finds_own_folder = false;  // __file__, __path__
  bool reads_resources = false;   // importlib.resources, pkgutil
  bool lists_folder = false;      // glob, listdir
  bool walks_folders = false;     // os.walk, rglob

  // Its one-line strings, sorted, without quotes and with escapes as written. They are kept only if the file does
  // something with which a string could name a file or a module.
  std::vector<std::string> literals;
};

}  // namespace wheelgate
