#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/python_targets.h"

namespace wheelgate {

// What is kept of a Python source file. Nothing in it is evaluated, and comments and docstrings leave no trace.

// When a statement runs, once its file is imported or the function around it is called.
struct PythonGuard {
  static constexpr uint32_t import_time = 0;
  static constexpr uint32_t other_function = 1;  // a method, or a nested, decorated or asynchronous function

  // A condition that the parser cannot decide leaves a target in `maybe` and takes it out of `surely`.
  PythonTargets surely = all_targets;
  PythonTargets maybe = all_targets;
  uint32_t function = import_time;  // from 2 on, an index into PythonSummary::functions
  uint32_t in_try = 0;              // the number, from 1, of the innermost `try` whose body holds the statement
  uint32_t in_handler = 0;          // the statement runs only if an import fails in the `try` of this number
  bool is_caught = false;           // the code around it recovers if it fails
  bool is_explained = false;        // a handler expects it to fail, and raises an error of its own
};

struct PythonImport {
  std::string module;              // as written, with the leading dots of a relative import
  std::vector<std::string> names;  // of `from module import ...`
  uint32_t line = 0;               // where the statement starts
  // It is inside a compound statement, such as `try`, `if` or `def`, so importing the file need not run it.
  bool is_guarded = false;
  bool has_fallback = false;  // it is in a `try` whose handlers do not raise
  PythonGuard guard;
  // What follows `as`, for each of `names` or for the module. Empty if the statement renames nothing.
  std::vector<std::string> aliases;

  // The name that the statement binds for names[index], or for the module if there are no names.
  std::string_view bound_name(size_t index) const {
    if (index < aliases.size() && !aliases[index].empty()) return aliases[index];
    return names.empty() ? std::string_view(module).substr(0, module.find('.')) : names[index];
  }
};

// Something other than an import statement that can fail, or that changes what imports find.
struct PythonUse {
  enum class Kind : uint8_t {
    // `target` is a dotted name with the file's imports spelled out: after `import datetime as dt`, `dt.UTC` gives
    // "datetime.UTC". A name that no import binds starts with "__name__.".
    load,
    call,
    subscript,
    store,          // `target` is only the name of the attribute that is assigned to in some other module
    type_union,     // `int | None`; there is no target
    import_module,  // importlib.import_module with a literal name
    // `target` is the known start of a module's name, and may itself start with "__name__". Empty: any module.
    adds_names,    // a module is given to setattr, or fetched from sys.modules
    adds_modules,  // sys.modules, sys.meta_path or __path__ is changed
    adds_folder,   // sys.path is changed; there is no target
  };
  Kind kind = Kind::load;
  uint32_t line = 0;
  std::string target;
  PythonGuard guard;
  bool is_early = false;  // it names a class that the file defines only later
};

// A file or folder that the code opens by a path that is spelled out.
struct PythonRead {
  enum class Anchor : uint8_t { working_folder, own_folder, package };
  Anchor anchor = Anchor::working_folder;
  bool is_written = false;
  uint32_t line = 0;
  std::string package;  // for Anchor::package, as an import would name it
  std::string path;     // normalised, with `/`; it may start with ".."
  PythonGuard guard;
};

// Why Python cannot compile the file.
struct PythonFault {
  uint32_t line = 0;
  std::string message;
  int valid_before = 0;           // older minor versions accept the construct
  bool is_unknown_codec = false;  // another package may register the encoding
};

// The first use of a piece of syntax that Python 3.6 lacks.
struct PythonConstruct {
  std::string_view name;  // static text, such as "a match statement"
  int since = 0;
  uint32_t line = 0;
};

struct PythonSummary {
  std::optional<PythonFault> fault;  // the first one
  std::vector<PythonConstruct> constructs;

  // Each in the order of the source.
  std::vector<PythonImport> imports;
  std::vector<PythonUse> uses;
  std::vector<PythonRead> reads;
  // The names of the plain top-level functions that hold any of those. The first two entries are empty.
  std::vector<std::string> functions;

  // The global names that anything but an import may bind, each followed by a space.
  std::string names;
  std::vector<std::pair<std::string, PythonTargets>> conditional_names;  // the same, on some targets only
  bool has_dynamic_names = false;         // globals(), exec or a module __getattr__ may supply others
  std::vector<std::string> exports;       // the literal names that are surely in __all__
  bool has_all = false;                   // the file mentions __all__
  bool has_exact_exports = false;         // __all__ holds nothing but `exports`
  PythonTargets completes = all_targets;  // on other targets, importing the file reaches a `raise`
  std::string version;                    // __version__, if it is bound once and to a literal

  // What the file uses, going by the names in it.
  bool adds_dll_folder = false;  // os.add_dll_directory
  bool changes_path = false;     // os.environ["PATH"]
  bool opens_library = false;    // ctypes.CDLL, dlopen
  bool uses_ctypes = false;
  bool uses_rtld_global = false;
  bool imports_by_name = false;  // importlib.import_module
  bool names_import_error = false;
  bool finds_own_folder = false;   // __file__, __path__
  bool reads_resources = false;    // importlib.resources, pkgutil
  bool lists_folder = false;       // glob, listdir
  bool walks_folders = false;      // os.walk, rglob
  bool names_cpu_feature = false;  // AVX or SVE, also in a string

  // Its one-line strings, sorted, without quotes and with escapes as written. They are kept only if the file does
  // something with which a string could name a file or a module.
  std::vector<std::string> literals;
};

}  // namespace wheelgate
