#pragma once

#include <set>
#include <string>

#include "binary/address_space.h"
#include "binary/code_map.h"

namespace wheelgate {

// The texts in which the x86-64 or aarch64 function at `start` may state a version: each string that it refers to,
// directly or through a pointer, and each run of constants that it stores. A run that is no text is given as 32-bit
// numbers with dots between them, and so are the numbers that it stores through its first three arguments.
std::set<std::string> texts_of_function(const Binary& binary, uint64_t start, const CodeMap& code,
                                        const AddressSpace& data, Budget& budget);

}  // namespace wheelgate
