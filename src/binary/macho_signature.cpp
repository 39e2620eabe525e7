// A code signature is a big-endian index of blobs. A code directory among them holds a hash of each page of the file,
// up to the signature itself. The kernel checks a page as it is loaded, and kills the process if the hash differs.

#include <algorithm>
#include <array>

#include "base/hash.h"
#include "base/parallel.h"
#include "base/text.h"
#include "binary/macho_file.h"

namespace wheelgate {
namespace {

enum HashType : uint8_t { sha_1 = 1, sha_256 = 2, short_sha_256 = 3, sha_384 = 4 };

uint8_t hash_type(Bytes directory) { return directory.u8(37); }

// Of a file signed for old and new systems, a new one reads the directory with the best hash.
int rank_of(Bytes directory) {
  constexpr std::array ranked{sha_1, short_sha_256, sha_256, sha_384};
  const auto found = std::ranges::find(ranked, hash_type(directory));
  if (found == ranked.end()) malformed("it claims hashes of type {}", hash_type(directory));
  return static_cast<int>(found - ranked.begin());
}

// The kernel knows a directory by its slot in the index.
bool is_directory_slot(uint32_t slot) { return slot == 0 || (slot >= 0x1000 && slot < 0x1005); }

std::optional<Bytes> best_directory(Bytes signature) {
  if (signature.u32(0) != 0xfade0cc0) malformed("it does not start like one");
  const Bytes index = signature.table(12, signature.u32(8), 8, "its index");
  std::optional<Bytes> best;
  for (uint64_t at = 0; at < index.size(); at += 8) {
    const Bytes blob = signature.from(index.u32(at + 4), "a blob");
    if (!is_directory_slot(index.u32(at))) continue;
    if (blob.u32(0) != 0xfade0c02) malformed("its code directory does not start like one");
    const Bytes directory = blob.slice(0, blob.u32(4), "the code directory");
    if (const int rank = rank_of(directory); !best || rank > rank_of(*best)) best = directory;
  }
  return best;
}

bool has_hash(std::string_view page, uint8_t type, std::string_view expected) {
  const auto begins = [&](const auto& digest) {
    return expected.size() <= digest.size() && std::memcmp(digest.data(), expected.data(), expected.size()) == 0;
  };
  if (type == sha_1) return begins(sha1(page));
  if (type != sha_384) return begins(sha256(page));
  Hasher hasher("sha384");
  hasher.update(page);
  return begins(hasher.finish());
}

std::string check_pages(const MachOFile& macho, Bytes directory, const Request& request) {
  const uint8_t type = hash_type(directory);
  const uint64_t hash_size = directory.u8(36);
  const uint64_t page_bits = directory.u8(39);
  const uint64_t count = directory.u32(28);
  if (hash_size != (type == sha_256 ? 32 : type == sha_384 ? 48 : 20))
    malformed("it claims hashes of {} bytes", hash_size);
  if (page_bits < 12 || page_bits > 14) malformed("it claims pages of 2^{} bytes", page_bits);
  const uint64_t covered = directory.u32(32);
  const auto start = static_cast<uint64_t>(macho.signature->view().data() - macho.bytes.view().data());
  if (covered != start) return text("the signature is for a file of {} bytes, but this one has {}", covered, start);
  const uint64_t page_size = uint64_t{1} << page_bits;
  if (count != (covered + page_size - 1) / page_size) malformed("it has {} hashes for {} bytes", count, covered);

  const Bytes hashes = directory.table(directory.u32(16), count, hash_size, "the list of hashes");
  const std::string_view code = macho.bytes.view().substr(0, covered);
  constexpr uint64_t pages_held = 256;
  // For each run of pages, the first that was changed; `count` for none.
  std::vector<uint64_t> changed(count / pages_held + 1, count);
  parallel_for((count + pages_held - 1) / pages_held, [&](size_t run) {
    const uint64_t first = run * pages_held;
    for (uint64_t i = first; i < std::min(first + pages_held, changed[run]); ++i) {
      if (!has_hash(code.substr(i * page_size, page_size), type, hashes.slice(i * hash_size, hash_size).view())) {
        changed[run] = i;
      }
    }
    request.release(code.substr(first * page_size, pages_held * page_size));
  });
  const uint64_t page = std::ranges::min(changed);
  return page == count ? "" : text("the page at offset {:#x} was changed after signing", page * page_size);
}

}  // namespace

std::string signature_fault(const MachOFile& macho, const Request& request) {
  try {
    const std::optional<Bytes> directory = best_directory(macho.signature->in_order(std::endian::big));
    return directory ? check_pages(macho, *directory, request) : "the signature has no code directory";
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::malformed) throw;
    return text("the signature is damaged: {}", error.what());
  }
}

}  // namespace wheelgate
