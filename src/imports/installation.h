#pragma once

// The input of the import model: one folder of sys.path as it will be once the package is installed, and all that is
// known of what lies outside it.

#include <string>
#include <string_view>
#include <vector>

#include "model/package.h"
#include "model/python_targets.h"

namespace wheelgate {

struct InstalledFile {
  enum class Owner { audited, requirement };
  std::string_view path;  // under the folder
  const Member* member = nullptr;
  Owner owner = Owner::audited;
  bool is_test = false;  // a test, an example or a script, which users do not import
};

// A project that the package requires, directly or through one that is among the inputs.
struct RequiredProject {
  std::string name;           // normalised
  PythonTargets targets = 0;  // where every user may get it; none if only an extra brings it
  bool is_known = false;      // its files are among the installed files, and its requirements among the projects
  bool is_released_together = false;  // it is pinned to the package's own version, or is a conda package
};

// "name = module:attribute" from the package's entry points.
struct EntryTarget {
  std::string group;
  std::string name;
  std::string module;
  std::string attribute;  // dotted; may be empty
  std::string file;       // the member that declares it
  bool is_command = false;
};

struct PythonInstallation {
  std::string project;  // normalised; empty for an environment
  std::vector<InstalledFile> files;
  std::vector<RequiredProject> requirements;
  std::vector<EntryTarget> entry_points;

  PythonTargets targets = 0;
  bool is_floor_assumed = false;   // the package does not say which Python is its oldest
  bool knows_requirements = true;  // false if the build decides them
  bool is_environment = false;     // nothing is declared, and all that is there is among the files
  bool is_source = false;          // a build comes first, and adds modules and files
  bool has_build_script = false;   // the build runs the project's own code, which may write anything
  bool compiles_modules = false;   // the build has sources for extension modules
};

}  // namespace wheelgate
