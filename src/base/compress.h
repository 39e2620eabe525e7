#pragma once

// One zstd frame in memory, for files that we write ourselves.

#include <cstdint>
#include <string>
#include <string_view>

namespace wheelgate {

// The frame states its size and has a checksum.
std::string compress(std::string_view bytes);

// Both throw a `malformed` Error for a frame that is damaged. The second allocates what the first returns.
uint64_t stated_size(std::string_view frame);
std::string decompress_frame(std::string_view frame);

}  // namespace wheelgate
