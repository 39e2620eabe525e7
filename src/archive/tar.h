#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "archive/stream.h"
#include "model/package.h"

namespace wheelgate {

constexpr size_t tar_block_size = 512;

bool starts_like_tar(std::string_view first_block);

// `entry` has its path, type, mode, size and link target. `offset` is where `data` starts in the tar.
using TarVisitor = std::function<void(Member entry, uint64_t offset, Chunks& data)>;

// Only its end mark shows that a tar is whole, but builders of images leave it out of layers.
enum class EndMark { required, optional };

// Visits each entry of an uncompressed tar. Any damage is a `malformed` Error, since nothing after it can be found.
// Returns the oddities that some readers object to.
std::vector<Flaw> read_tar(Chunks tar, EndMark end_mark, const TarVisitor& visit);

}  // namespace wheelgate
