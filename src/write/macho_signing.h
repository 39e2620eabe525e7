#pragma once

#include "model/binary.h"
#include "write/patch.h"

namespace wheelgate {

// The size is known before the hashes, which is needed since the load command that states it is hashed too.
uint64_t ad_hoc_signature_size(uint64_t code_size, std::string_view identifier);

// What `codesign --sign -` appends to `code`, which is a slice up to where its signature starts.
std::string ad_hoc_signature(const Patch& code, const Binary& binary, std::string_view identifier);

}  // namespace wheelgate
