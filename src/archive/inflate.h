#pragma once

#include "archive/codec.h"

namespace wheelgate {

// For Codec::deflate and Codec::gzip. It takes the streams that zlib takes.
Reader inflate_reader(Reader compressed, Codec codec);

}  // namespace wheelgate
