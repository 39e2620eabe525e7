#pragma once

#include <string_view>
#include <vector>

#include "base/needles.h"
#include "binary/request.h"
#include "model/binary.h"

namespace wheelgate {

// The runs of at least four printable ASCII characters in the data sections of `slice` that match a pattern, in the
// order of their offsets. With `needles`, which are those of the patterns, one pass serves them all.
std::vector<EmbeddedString> find_strings(std::string_view slice, const std::vector<Section>& sections,
                                         std::span<const Pattern> patterns, const Request& request,
                                         const NeedleSet* needles = nullptr);

}  // namespace wheelgate
