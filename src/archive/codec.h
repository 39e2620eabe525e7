#pragma once

#include <cstdint>
#include <string_view>

#include "archive/stream.h"

namespace wheelgate {

// `deflate` is the bare stream inside a zip, which has no magic number.
enum class Codec { none, deflate, gzip, zstd, bzip2, xz, lzma, lzip, lz4, compress };

// The codec whose magic number `head` starts with.
Codec detect_codec(std::string_view head);
std::string_view to_string(Codec codec);

// A stream that is cut short, or fails the codec's own checksum, is a `malformed` Error.
Reader decompress(Codec codec, Reader compressed);

uint32_t update_crc32(uint32_t crc, std::string_view bytes);

}  // namespace wheelgate
