#pragma once

#include "analysis/analysis.h"
#include "imports/installation.h"

namespace wheelgate {

// Fills in the targets and the requirements, and adds the files of the requirements that are among the inputs.
void add_claims(const Analysis& analysis, PythonInstallation& installation);

}  // namespace wheelgate
