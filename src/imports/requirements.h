#pragma once

#include <map>
#include <string>
#include <string_view>

#include "imports/installation.h"
#include "knowledge/python.h"

namespace wheelgate {

// Which top-level modules the package's requirements bring, going by their names.
class RequiredModules {
 public:
  RequiredModules(const PythonInstallation& installation, const ImportNamesTable& table);

  // The targets on which a requirement that is named like the module, or listed for it, is installed.
  PythonTargets provided(std::string_view module) const;
  // Whether any requirement is named so, even one of an extra or for other targets.
  bool is_mentioned(std::string_view module) const;
  // The targets on which some requirement is installed whose files and own requirements are not known.
  PythonTargets uncertain() const { return uncertain_; }
  // Whether a requirement is named as a part of the package that is distributed on its own would be:
  // "apache-airflow-providers-http" for the part "providers" of "airflow", or "demo-bin" of the same version.
  bool may_add(std::string_view parent, std::string_view part) const;

 private:
  const PythonInstallation& installation_;
  std::map<std::string, PythonTargets> modules_;
  PythonTargets uncertain_ = 0;
};

// Import names and project names meet in this form: PyYAML is "pyyaml", and typing_extensions "typingextensions".
std::string squeezed(std::string_view name);

}  // namespace wheelgate
