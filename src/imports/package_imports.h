#pragma once

// The import model, applied to a package.

#include <memory>
#include <vector>

#include "analysis/analysis.h"
#include "imports/fault.h"
#include "imports/module_tree.h"

namespace wheelgate {

bool has_import_model(const Package& package);

struct InstalledModules {
  std::unique_ptr<const PythonInstallation> installation;
  std::unique_ptr<const ModuleTree> tree;
};

// One for each site-packages folder that gets a module of the package's. Only an environment usually has several.
const std::vector<InstalledModules>& installed_modules_of(const Analysis& analysis);

// Each fault, after the targets that are claimed for its folder.
const std::vector<std::pair<PythonTargets, ImportFault>>& import_faults_of(const Analysis& analysis);

}  // namespace wheelgate
