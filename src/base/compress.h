#pragma once

// Compression in memory, as one zstd frame, for files that we write ourselves.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace wheelgate {

// The frame states its size and has a checksum.
std::string compress(std::string_view bytes);
// The same for the concatenation of `parts`.
std::string compress(std::span<const std::string> parts);
// For bytes that never leave memory.
std::string compress_quickly(std::string_view bytes);

// Both throw a `malformed` Error for a frame that is damaged. The second allocates what the first returns.
uint64_t stated_size(std::string_view frame);
std::string decompress_frame(std::string_view frame);

// A zlib stream, which is what a browser can unpack.
std::vector<uint8_t> compress_for_browser(std::string_view bytes);

}  // namespace wheelgate
