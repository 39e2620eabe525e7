// Clang's offload bundle is the magic, a count, and for each entry its offset, its size, the length of its id and the
// id, such as "hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-". Numbers have 64 bits. A compressed bundle is "CCOB", a version,
// a method, sizes and a hash, and then a whole bundle through zlib or zstd, of which only the start is needed.

#include <algorithm>

#include "archive/codec.h"
#include "base/limits.h"
#include "base/text.h"
#include "binary/gpu.h"

namespace wheelgate {
namespace {

constexpr uint64_t entry_header_size = 24;

// The triple has three parts or four, and a processor's name may have dashes of its own.
GpuImage image_of(std::string_view id, uint64_t size) {
  for (const std::string_view start : {"-gfx", "-amdgcnspirv"}) {
    const size_t at = id.find(start);
    if (at != std::string_view::npos) return {GpuImage::Kind::amd, std::string(id.substr(at + 1)), size};
  }
  return {GpuImage::Kind::other, text("code for {}", id), size};
}

struct Bundle {
  std::vector<std::pair<GpuImage, uint64_t>> images;  // each with its offset
  uint64_t size = 0;
};

Bundle read_entries(Reader reader, uint64_t room, Budget& budget) {
  if (next_bytes(reader, offload_bundle_magic.size()) != offload_bundle_magic) malformed("it holds no offload bundle");
  const uint64_t count = Bytes(next_bytes(reader, 8)).u64(0);
  if (count > room / entry_header_size) malformed("the bundle claims {} entries", count);
  Bundle bundle;
  uint64_t list_size = offload_bundle_magic.size() + 8;
  for (uint64_t i = 0; i < count; ++i) {
    const std::string fields = next_bytes(reader, entry_header_size);
    const uint64_t offset = Bytes(fields).u64(0);
    const uint64_t size = Bytes(fields).u64(8);
    const uint64_t id_size = Bytes(fields).u64(16);
    if (id_size > room) malformed("an entry's id claims {} bytes", id_size);
    enforce(Limit::path_length, id_size, "the length of an id in a GPU bundle");
    budget.spend(8 * entry_cost + 4 * id_size);
    const std::string id = next_bytes(reader, id_size);
    list_size += fields.size() + id.size();
    if (size == 0) continue;
    if (offset > room || size > room - offset) {
      malformed("an entry ({} bytes at offset {}) runs past the end, at {}", size, offset, room);
    }
    bundle.size = std::max(bundle.size, offset + size);
    if (!id.starts_with("host-")) bundle.images.emplace_back(image_of(id, size), offset);
  }
  bundle.size = std::max(bundle.size, list_size);
  return bundle;
}

// The first version does not state its size. Like LLVM's tools, this takes it to reach to the next bundle.
uint64_t distance_to_next_bundle(std::string_view rest) {
  uint64_t at = bundle_alignment;
  while (at < rest.size() && !rest.substr(at).starts_with(compressed_bundle_magic) &&
         !rest.substr(at).starts_with(offload_bundle_magic)) {
    at += bundle_alignment;
  }
  return std::min<uint64_t>(at, rest.size());
}

// For the second version and the third.
uint64_t stated_size(Bytes header) { return header.u16(4) == 2 ? header.u32(8) : header.u64(8); }

Reader decompressor(uint16_t method, Bytes stream) {
  // zlib's stream is deflate behind a header of two bytes.
  if (method == 0) return decompress(Codec::deflate, reader_of(stream.from(2, "the zlib header")));
  if (method == 1) return decompress(Codec::zstd, reader_of(stream));
  fail(ErrorKind::unsupported, "it is a bundle compressed by method {}", method);
}

}  // namespace

uint64_t read_offload_bundle(Bytes rest, const AddImage& add, Budget& budget) {
  Bundle bundle = read_entries(reader_of(rest), rest.size(), budget);
  for (auto& [image, offset] : bundle.images) add(std::move(image), offset);
  return bundle.size;
}

uint64_t read_compressed_bundle(Bytes rest, const AddImage& add, Budget& budget) {
  const uint16_t version = rest.slice(0, 8, "the bundle's header").u16(4);
  if (version < 1 || version > 3) fail(ErrorKind::unsupported, "it is a compressed bundle of version {}", version);
  const Bytes header = rest.slice(0, version == 1 ? 20 : version == 2 ? 24 : 32, "the bundle's header");
  const uint64_t size = version == 1 ? distance_to_next_bundle(rest.view()) : stated_size(header);
  const uint64_t raw_size = version == 3 ? header.u64(16) : header.u32(version == 1 ? 8 : 12);
  const Bytes stream = rest.slice(0, size, "the compressed bundle").from(header.size(), "its data");
  budget.spend(decoder_cost);
  // All are compressed together, so each is charged its share.
  const auto scaled = [&](uint64_t bytes) {
    return static_cast<uint64_t>(static_cast<double>(bytes) / static_cast<double>(raw_size) *
                                 static_cast<double>(size));
  };
  for (auto& [image, offset] : read_entries(decompressor(header.u16(6), stream), raw_size, budget).images) {
    image.size = scaled(image.size);
    add(std::move(image), scaled(offset));
  }
  return size;
}

BundleExtent extent_of_bundle(std::string_view page) try {
  const Bytes header(page);
  if (page.starts_with(compressed_bundle_magic)) {
    // The list of entries is in the first block, which for zstd is at most 128 KiB.
    return header.u16(4) == 2 || header.u16(4) == 3 ? BundleExtent{140 << 10, stated_size(header)} : BundleExtent();
  }
  PackageBudget package_budget;
  Budget budget(package_budget, page.size());
  return {page.size(), read_entries(reader_of(header), UINT64_MAX, budget).size};
} catch (const Error&) {
  return {};
}

}  // namespace wheelgate
