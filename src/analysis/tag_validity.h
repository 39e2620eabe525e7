#pragma once

#include <optional>
#include <string>

#include "model/tag.h"

namespace wheelgate {

// Why no installer, on any system and with any Python, accepts this tag, as a phrase. Nothing if one may. A system or
// an implementation of Python that is not known here gets the benefit of the doubt.
std::optional<std::string> tag_fault(const Tag& tag);

}  // namespace wheelgate
