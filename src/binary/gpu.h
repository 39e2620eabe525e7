#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "archive/stream.h"
#include "base/bytes.h"
#include "binary/request.h"
#include "model/binary.h"

namespace wheelgate {

// Fills in Binary::gpu_code and Binary::gpu_faults from the headers in its GPU sections.
void read_gpu_code(std::string_view slice, const Request& request, Binary& binary);

// Told of each image in a container, and of where in the container it starts.
using AddImage = std::function<void(GpuImage, uint64_t position)>;

// Each reads the container with which `rest` starts, and returns its size. `rest` ends where the section does.
// They throw a `malformed` Error for damage, and an `unsupported` one for a version that they do not know.
uint64_t read_cuda_fatbin(Bytes rest, const AddImage& add, Budget& budget);
uint64_t read_offload_bundle(Bytes rest, const AddImage& add, Budget& budget);
uint64_t read_compressed_bundle(Bytes rest, const AddImage& add, Budget& budget);

// For a bundle of either sort that starts with `page`: its size, and how much of its start those two read. Both are 0
// if the page does not tell.
struct BundleExtent {
  uint64_t read = 0;
  uint64_t size = 0;
};
BundleExtent extent_of_bundle(std::string_view page);

// Hands the bytes over a page at a time, so that a decoder touches no more of them than it needs.
Reader reader_of(Bytes bytes);
// Throws a `malformed` Error if there are fewer.
std::string next_bytes(Reader& reader, uint64_t count);

// The work of setting a decompressor up.
constexpr uint64_t decoder_cost = 16 << 10;

constexpr uint64_t bundle_alignment = 4096;

constexpr std::string_view cuda_fatbin_magic = "\x50\xed\x55\xba";
constexpr std::string_view offload_bundle_magic = "__CLANG_OFFLOAD_BUNDLE__";
constexpr std::string_view compressed_bundle_magic = "CCOB";

}  // namespace wheelgate
