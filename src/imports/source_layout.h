#pragma once

#include "imports/installation.h"

namespace wheelgate {

// Fills `files` with what a build of the sdist would probably install, and the flags about the build. Only the packages
// that are named like the project, or that stand under src/, count as the project's own. No files, if there are none.
void add_source_files(const Package& sdist, PythonInstallation& installation);

}  // namespace wheelgate
