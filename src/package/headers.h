#pragma once

#include <string>
#include <string_view>

#include "model/package.h"

namespace wheelgate {

// Reads METADATA, PKG-INFO or WHEEL. A folded value keeps its line breaks, as "\n", and its indentation.
Headers parse_headers(std::string_view content, std::string file);

}  // namespace wheelgate
