#pragma once

#include <vector>

#include "imports/module_tree.h"

namespace wheelgate {

// A module that importing some top-level name loads, with the first statement that leads to it.
struct LoadedModule {
  std::string top;
  std::string module;  // of the package, of the standard library or of another project
  std::string importer;
  std::string file;
  uint32_t line = 0;
  bool is_certain = false;  // on some target, no condition on the way is in doubt and no handler excuses a failure
  bool is_own = false;      // it is under one of the package's top-level names
};

// The imports that run when each top-level name is imported, leaving out function bodies.
std::vector<LoadedModule> import_graph(const PythonInstallation& installation, const ModuleTree& tree);

}  // namespace wheelgate
