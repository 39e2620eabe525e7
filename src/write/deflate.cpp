// A file is compressed in blocks of a fixed size, as pigz does it. Each block starts with the end of the one before as
// its dictionary and stops on a byte boundary, so that together they are one ordinary stream.

#include "write/deflate.h"

#define ZLIB_CONST
#include <zlib.h>

#include "archive/codec.h"
#include "base/parallel.h"
#include "write/file_hash.h"

namespace wheelgate {
namespace {

constexpr size_t block_size = 1 << 20;
constexpr size_t window_size = 32 << 10;

std::string deflate_block(std::string_view content, size_t start, int level) {
  const std::string_view block = content.substr(start, block_size);
  const size_t known = std::min(start, window_size);
  const auto* input = reinterpret_cast<const Bytef*>(block.data());
  // A block that does not shrink is stored, at a cost of a few bytes in a thousand.
  std::string packed(block.size() + block.size() / 8 + 64, '\0');
  z_stream stream{};
  if (deflateInit2(&stream, level, Z_DEFLATED, -MAX_WBITS, 8, Z_DEFAULT_STRATEGY) != Z_OK) throw std::bad_alloc();
  if (known > 0) deflateSetDictionary(&stream, input - known, known);
  stream.next_in = input;
  stream.avail_in = block.size();
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = packed.size();
  const int status = deflate(&stream, start + block.size() == content.size() ? Z_FINISH : Z_SYNC_FLUSH);
  deflateEnd(&stream);
  if (status < Z_OK || stream.avail_out == 0) fail(ErrorKind::io, "zlib failed with status {}", status);
  packed.resize(packed.size() - stream.avail_out);
  return packed;
}

void add_sums(std::string_view content, const Release& release, Deflated& result) {
  result.sha256 = sha256_of_mapped(content, [&](std::string_view stretch) {
    result.crc = update_crc32(result.crc, stretch);
    if (release) release(stretch);
  });
}

}  // namespace

Deflated Deflater::deflate(std::string_view content, const Release& release) {
  Deflated result{.size = content.size()};
  result.pieces.resize(std::max<size_t>(1, (content.size() + block_size - 1) / block_size));
  parallel_for(result.pieces.size() + 1, [&](size_t turn) {
    if (turn == 0) return add_sums(content, release, result);
    const size_t start = (turn - 1) * block_size;
    const std::string packed = deflate_block(content, start, level_);
    if (release) release(content.substr(start, block_size));
    const std::scoped_lock lock(mutex_);
    result.pieces[turn - 1] = {file_.size(), packed.size()};
    file_.append(packed);
  });
  return result;
}

}  // namespace wheelgate
