#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/mitigation.h"
#include "model/python_targets.h"
#include "model/value.h"

namespace wheelgate {

// One step in a chain of imports.
struct ImportLink {
  std::string file;
  uint32_t line = 0;
  std::string module;  // that the line imports
};

// Something that fails when the package is imported or run.
struct ImportFault {
  enum class Kind {
    missing_module,
    missing_name,
    entry_point,
    invalid_source,
    too_new,
    removed,
    undeclared,
    missing_file
  };
  Kind kind = Kind::missing_module;
  std::string subject;                // the module, name, construct or path
  std::string problem;                // a phrase about the subject
  std::vector<Attribute> attributes;  // what tells its causes apart, and what a fix needs to name
  std::string file;
  uint32_t line = 0;  // zero if it is about no line
  PythonTargets targets = 0;
  std::optional<Mitigation> mitigation;
  std::string trigger;            // what a user does to meet it: "import demo", "the command demo"
  std::vector<ImportLink> chain;  // from the trigger to `file`
};

}  // namespace wheelgate
