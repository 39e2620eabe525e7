// An ad-hoc signature is an index of three blobs: a code directory with a hash of each page, an empty set of
// requirements, and an empty wrapper where a certificate's signature would be. The layout is that of cs_blobs.h in XNU.

#include "write/macho_signing.h"

#include "base/hash.h"
#include "binary/elf_file.h"

namespace wheelgate {
namespace {

constexpr uint64_t page_bits = 12, page_size = 1 << page_bits, hash_size = 32;
constexpr uint64_t index_size = 36, directory_header_size = 88, requirements_size = 12, wrapper_size = 8;
// The hashes of the requirements and of Info.plist come before that of the first page.
constexpr uint64_t special_slots = 2;

std::string big_endian_fields(std::initializer_list<uint64_t> values, size_t width = 4) {
  std::string bytes;
  for (const uint64_t value : values) bytes += encode_number(value, width, std::endian::big);
  return bytes;
}

std::string hash_of(std::string_view bytes) {
  const std::array<uint8_t, 32> digest = sha256(bytes);
  return {digest.begin(), digest.end()};
}

uint64_t page_count(uint64_t code_size) { return round_up(code_size, page_size) / page_size; }
uint64_t first_page_slot(std::string_view identifier) {
  return directory_header_size + identifier.size() + 1 + special_slots * hash_size;
}

}  // namespace

uint64_t ad_hoc_signature_size(uint64_t code_size, std::string_view identifier) {
  const uint64_t directory_size = first_page_slot(identifier) + page_count(code_size) * hash_size;
  return round_up(index_size + directory_size + requirements_size + wrapper_size, 16);
}

std::string ad_hoc_signature(const Patch& code, const Binary& binary, std::string_view identifier) {
  constexpr uint64_t version = 0x20400, ad_hoc_flag = 2, sha_256 = 2;
  const uint64_t pages = page_count(code.size());
  const uint64_t directory_size = first_page_slot(identifier) + pages * hash_size;
  const uint64_t requirements_at = index_size + directory_size;
  const uint64_t wrapper_at = requirements_at + requirements_size;
  const std::string requirements = big_endian_fields({0xfade0c01, requirements_size, 0});
  const std::vector<MachOSegment>& segments = binary.macho()->segments;
  const auto text = std::ranges::find(segments, "__TEXT", &MachOSegment::name);
  if (text == segments.end()) fail(ErrorKind::unsupported, "it has no __TEXT segment");

  std::string signature = big_endian_fields(
      {0xfade0cc0, wrapper_at + wrapper_size, 3, 0, index_size, 2, requirements_at, 0x10000, wrapper_at});
  signature += big_endian_fields({0xfade0c02, directory_size, version, ad_hoc_flag, first_page_slot(identifier),
                                  directory_header_size, special_slots, pages, code.size()});
  signature += big_endian_fields({hash_size, sha_256, 0, page_bits}, 1) + big_endian_fields({0, 0, 0, 0});
  signature += big_endian_fields({0, text->offset, text->size, binary.kind == BinaryKind::executable ? 1U : 0U}, 8);
  signature += std::string(identifier) + '\0' + hash_of(requirements) + std::string(hash_size, '\0');
  code.write([&](std::string_view piece) {
    for (size_t at = 0; at < piece.size(); at += page_size) signature += hash_of(piece.substr(at, page_size));
  });
  signature += requirements + big_endian_fields({0xfade0b01, wrapper_size});
  signature.resize(ad_hoc_signature_size(code.size(), identifier));
  return signature;
}

}  // namespace wheelgate
