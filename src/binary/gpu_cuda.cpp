// NVIDIA does not publish the fatbin format. A container starts with the magic, a 16-bit version, the 16-bit size of
// that header and the 64-bit size of the entries that follow. An entry has a header of its own, which gives its kind,
// its architecture and the size of its payload, so no kernel has to be decompressed.

#include <algorithm>

#include "archive/codec.h"
#include "base/text.h"
#include "binary/elf_file.h"
#include "binary/gpu.h"

namespace wheelgate {
namespace {

constexpr uint64_t container_header_size = 16;
constexpr uint64_t shortest_entry_header = 48;

std::string arch_of(Bytes header) {
  enum : uint64_t { architecture_specific = 0x100000, family_specific = 0x200000 };
  const uint64_t flags = header.u64(0x28);
  const char* suffix = (flags & architecture_specific) != 0 ? "a" : (flags & family_specific) != 0 ? "f" : "";
  return text("sm_{}{}", header.u32(0x1c), suffix);
}

// Linking with nvcc adds a cubin with nothing in it, for nvcc's default architecture unless it is told another.
// A cubin is an ELF file. One that cannot be made out is taken to hold something.
bool is_empty_cubin(Bytes header, Bytes payload, Budget& budget) try {
  constexpr uint64_t zstd_flag = 0x8000;
  constexpr uint64_t largest_empty = 2048;
  const bool is_zstd = (header.u64(0x28) & zstd_flag) != 0;
  const uint64_t size = is_zstd ? header.u64(0x38) : payload.size();
  if (size > largest_empty) return false;
  if (is_zstd) budget.spend(decoder_cost);
  Reader reader = decompress(is_zstd ? Codec::zstd : Codec::none,
                             reader_of(Bytes(payload.view().substr(0, is_zstd ? header.u32(0x10) : size))));
  const std::string cubin = next_bytes(reader, size);
  if (!cubin.starts_with("\177ELF")) return false;
  ElfFile elf = read_elf_header(cubin);
  read_elf_tables(elf, budget);
  return !elf.sections.empty() && std::ranges::none_of(elf.sections, &ElfSection::is_loaded);
} catch (const Error& error) {
  if (error.kind() == ErrorKind::limit) throw;
  return false;
}

GpuImage image_of(Bytes header, Bytes payload, Budget& budget) {
  const uint64_t size = header.size() + payload.size();
  enum : uint16_t { ptx = 1, cubin = 2, lto = 8, relocatable_ptx = 0x40 };
  const uint16_t kind = header.u16(0);
  if (kind == cubin) return {GpuImage::Kind::sass, arch_of(header), size, is_empty_cubin(header, payload, budget)};
  if (kind == ptx || kind == relocatable_ptx) return {GpuImage::Kind::ptx, arch_of(header), size};
  if (kind == lto) return {GpuImage::Kind::lto, arch_of(header), size};
  return {GpuImage::Kind::other, text("an entry of kind {:#x}", kind), size};
}

}  // namespace

uint64_t read_cuda_fatbin(Bytes rest, const AddImage& add, Budget& budget) {
  const Bytes header = rest.slice(0, container_header_size, "the fatbin's header");
  if (header.u16(4) != 1) fail(ErrorKind::unsupported, "it is a fatbin of version {}", header.u16(4));
  if (header.u16(6) < container_header_size) malformed("the fatbin's header claims {} bytes", header.u16(6));
  const Bytes entries = rest.slice(header.u16(6), header.u64(8), "the fatbin");
  for (uint64_t at = 0; at < entries.size();) {
    const Bytes entry = entries.slice(at, shortest_entry_header, "an entry's header");
    if (entry.u32(4) < shortest_entry_header) malformed("an entry's header claims {} bytes", entry.u32(4));
    const Bytes payload = entries.slice(at + entry.u32(4), entry.u64(8), "an entry");
    constexpr uint16_t index = 0x20;
    if (entry.u16(0) != index) add(image_of(entries.slice(at, entry.u32(4)), payload, budget), header.u16(6) + at);
    at += entry.u32(4) + payload.size();
  }
  return header.u16(6) + entries.size();
}

}  // namespace wheelgate
