#pragma once

#include <string_view>

#include "binary/request.h"
#include "model/binary.h"

namespace wheelgate {

// Fills in Binary::traces, if the request asks for components. The reader has noted the file's definitions.
void trace_components(std::string_view slice, const Request& request, Binary& binary);

}  // namespace wheelgate
