#pragma once

#include "archive/codec.h"
#include "model/packing.h"

namespace wheelgate {

// Like `decompress`, and draws `curve` meanwhile, unless that is null. It must outlive the reader. `expected_size`, of
// the packed data, only decides how fine the curve is.
Reader decompress_and_measure(Codec codec, Reader compressed, uint64_t expected_size, PackingCurve* curve);

}  // namespace wheelgate
