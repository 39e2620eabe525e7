#pragma once

#include "facts/fact.h"

namespace wheelgate {

// Judges the files in a conda package's info/ by what conda and micromamba need of them.
void check_conda_info(const Package& package, Sink& sink);

}  // namespace wheelgate
