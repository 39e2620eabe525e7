#pragma once

// The lines that tell a maintainer why a library was not found.

#include "loader/process.h"

namespace wheelgate {

// The chain of files that leads to the requester, then every place searched, in order.
std::vector<std::string> describe_search(const Layout& layout, const Loaders& loaders, const Process& process,
                                         const Process::Miss& miss);

}  // namespace wheelgate
