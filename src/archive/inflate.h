#pragma once

#include "archive/codec.h"

namespace wheelgate {

// For Codec::deflate and Codec::gzip. It takes the streams that zlib takes.
Reader inflate_reader(Reader compressed, Codec codec);

// A small zlib stream (RFC 1950) in memory, which padding may follow. It stops once it has more than `most` bytes.
// Throws a `malformed` Error for damage.
std::string inflate_zlib(std::string_view packed, uint64_t most);

}  // namespace wheelgate
