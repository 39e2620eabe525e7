#pragma once

#include "resolve/picks.h"

namespace wheelgate {

// What the installer takes of a lock. What `catalog` lacks is added to `wants`: fetch it and ask again.
std::map<std::string, Pick> picks_of_lock(const Manifest& lock, const Installer& installer, const Catalog& catalog,
                                          Wants& wants);

}  // namespace wheelgate
