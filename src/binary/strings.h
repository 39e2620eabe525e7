#pragma once

#include <string_view>
#include <vector>

#include "binary/request.h"
#include "model/binary.h"

namespace wheelgate {

// The runs of at least four printable ASCII characters in the data sections of `slice` that the request asks for,
// in the order of their offsets.
std::vector<EmbeddedString> find_strings(std::string_view slice, const std::vector<Section>& sections,
                                         const Request& request);

}  // namespace wheelgate
