#pragma once

#include "analysis/analysis.h"
#include "model/marker.h"

namespace wheelgate {

// The distribution of an environment or image that installed the file, or whose record it is; else null. Where both pip
// and conda list a file, it is conda's.
const Distribution* owner_of(const Analysis& analysis, std::string_view path);

// The marker variables of the Python that the distribution is installed for, as far as the files show them.
Environment marker_environment(const Analysis& analysis, const Distribution& distribution);

// The version of the Python that a file is installed for, by its folder or by its suffix as a module; else empty.
DottedVersion python_of(const Member& member);

}  // namespace wheelgate
