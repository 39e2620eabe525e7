#pragma once

// One zstd frame in memory, for files that we write ourselves.

#include <cstdint>
#include <string>
#include <string_view>

namespace wheelgate {

// The frame states its size and has a checksum.
std::string compress(std::string_view bytes);

// Throws a `malformed` Error for a frame that is damaged or states more than `max_size`.
std::string decompress_frame(std::string_view frame, uint64_t max_size);

}  // namespace wheelgate
