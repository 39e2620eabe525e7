#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string_view>

#include "archive/source.h"
#include "base/move_only_function.h"

namespace wheelgate {

// Puts the next bytes of a stream into a buffer, and returns their number: 0 only at the end.
// Damage is thrown as an Error, at the latest by the call that would have returned 0.
using Reader = MoveOnlyFunction<size_t(std::span<char>)>;

// Returns the next bytes of a stream, which stay valid until the next call: none only at the end.
using Chunks = MoveOnlyFunction<std::string_view()>;

// `source` must outlive the reader, and hold the range.
Reader range_reader(const Source& source, uint64_t offset, uint64_t length);

// `expected_size` only keeps the buffer of a short stream small.
Chunks chunks_of(Reader reader, uint64_t expected_size = UINT64_MAX);

// The same, but `reader` runs ahead whenever a thread of the pool is free.
Chunks chunks_read_ahead(Reader reader);

}  // namespace wheelgate
