#pragma once

#include "archive/stream.h"

namespace wheelgate {

// Told of each block in turn, before its bytes are handed over.
using OnBzip2Block = std::function<void(uint64_t size, uint64_t packed_bits)>;

// Decodes several blocks at once. Damage is a `malformed` Error, the same one for any number of threads.
Reader bzip2_reader(Reader compressed, OnBzip2Block on_block = {});

}  // namespace wheelgate
