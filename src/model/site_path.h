#pragma once

#include "model/package.h"

namespace wheelgate {

// Sets Member::site_path for every member, from the package's format and its members' paths.
void assign_site_paths(Package& package);

}  // namespace wheelgate
