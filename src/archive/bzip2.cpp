// A bzip2 file is one or more streams. A stream is "BZh", a digit for the block size, blocks, an end mark, a checksum
// of the blocks' checksums, and padding to a whole byte. A block starts with a mark and its checksum, at any bit, and
// needs nothing from the others. So the file is cut at each mark, and libbz2 gets each block as a stream of its own.

#include "archive/bzip2.h"

#include <algorithm>
#include <array>
#include <bit>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include <bzlib.h>

#include "base/error.h"
#include "base/parallel.h"

namespace wheelgate {
namespace {

constexpr uint64_t block_mark = 0x314159265359;
constexpr uint64_t stream_end_mark = 0x177245385090;
constexpr unsigned mark_bits = 48;
constexpr unsigned checksum_bits = 32;
// 900,000 symbols of at most 20 bits, and their tables.
constexpr size_t largest_block = 4 << 20;

[[noreturn]] void damaged() { malformed("the bzip2 data is damaged or cut short"); }

// The first bit is the highest of the first byte. Bits past the end are zero.
struct Bits {
  std::string bytes;
  uint64_t count = 0;
  bool ends_at_byte = false;  // of the file

  // `width` is 56 at most.
  uint64_t read(uint64_t start, unsigned width) const {
    uint64_t word = 0;
    if (start / 8 < bytes.size()) bytes.copy(reinterpret_cast<char*>(&word), sizeof word, start / 8);
    if (std::endian::native == std::endian::little) word = std::byteswap(word);
    return word << (start % 8) >> (64 - width);
  }

  void write(uint64_t value, unsigned width) {
    const uint64_t word = value << (64 - width) >> (count % 8);
    const size_t first = count / 8;
    count += width;
    bytes.resize((count + 7) / 8);
    for (size_t i = first; i < bytes.size(); ++i) {
      bytes[i] = static_cast<char>(static_cast<uint8_t>(bytes[i]) | word >> (56 - 8 * (i - first)));
    }
  }

  void append(const Bits& source, uint64_t start, uint64_t end) {
    for (unsigned width = 0; start < end; start += width) {
      width = std::min<uint64_t>(56, end - start);
      write(source.read(start, width), width);
    }
  }
};

// Cuts the input before each mark.
class Cutter {
 public:
  explicit Cutter(Reader compressed) : compressed_(chunks_of(std::move(compressed))) {}

  // Empty at the end, or if there is no mark where one has to be.
  Bits next() {
    for (; scanned_ - start_ / 8 < largest_block; ++scanned_) {
      if (scanned_ == input_.bytes.size() && !refill()) return take_until(scanned_ * 8);
      window_ = window_ << 8 | static_cast<uint8_t>(input_.bytes[scanned_]);
      if (!is_in_mark[window_ >> 8 & 0xFF]) continue;
      for (unsigned shift = 0; shift < 8; ++shift) {
        const uint64_t found = window_ >> shift & ((1ULL << mark_bits) - 1);
        const uint64_t end = (scanned_ + 1) * 8 - shift;
        if ((found == block_mark || found == stream_end_mark) && end > start_ + mark_bits) {
          ++scanned_;
          return take_until(end - mark_bits);
        }
      }
    }
    is_stuck = true;
    return {};
  }

  bool is_stuck = false;

 private:
  // What the last byte but one can be, whatever bit a mark ends at.
  static constexpr std::array<bool, 256> is_in_mark = [] {
    std::array<bool, 256> table{};
    for (unsigned shift = 0; shift < 8; ++shift) {
      table[block_mark >> (8 - shift) & 0xFF] = table[stream_end_mark >> (8 - shift) & 0xFF] = true;
    }
    return table;
  }();

  bool refill() {
    const size_t done = start_ / 8;
    input_.bytes.erase(0, done);
    scanned_ -= done;
    start_ -= done * 8;
    input_.bytes += compressed_();
    return scanned_ < input_.bytes.size();
  }

  Bits take_until(uint64_t end) {
    Bits piece{.ends_at_byte = end % 8 == 0};
    piece.append(input_, std::exchange(start_, end), end);
    return piece;
  }

  Chunks compressed_;
  Bits input_;
  uint64_t start_ = 0;  // in bits
  size_t scanned_ = 0;  // in bytes
  uint64_t window_ = 0;
};

// Nothing unless `block` is exactly one sound block.
std::optional<std::string> decode(const Bits& block, char level) {
  Bits stream{{'B', 'Z', 'h', level}, 32};
  stream.append(block, 0, block.count);
  stream.write(stream_end_mark, mark_bits);
  stream.write(block.read(mark_bits, checksum_bits), checksum_bits);

  bz_stream state{.next_in = stream.bytes.data(), .avail_in = static_cast<unsigned>(stream.bytes.size())};
  if (BZ2_bzDecompressInit(&state, 0, 0) != BZ_OK) throw std::bad_alloc();
  const std::unique_ptr<bz_stream, int (*)(bz_stream*)> owner(&state, BZ2_bzDecompressEnd);
  std::string decoded;
  int status = BZ_OK;
  while (status == BZ_OK && state.avail_out == 0) {
    const size_t filled = decoded.size();
    decoded.resize(std::max(2 * filled, 8 * stream.bytes.size()));
    state.next_out = decoded.data() + filled;
    state.avail_out = decoded.size() - filled;
    status = BZ2_bzDecompress(&state);
  }
  if (status == BZ_MEM_ERROR) throw std::bad_alloc();
  if (status != BZ_STREAM_END || state.avail_in != 0) return std::nullopt;
  decoded.resize(decoded.size() - state.avail_out);
  return decoded;
}

// The digit of a stream's header that ends `piece`.
std::optional<char> level_at_end(const Bits& piece) {
  constexpr uint64_t lowest = 0x425A6831;  // "BZh1"
  const uint64_t header = piece.count >= 32 ? piece.read(piece.count - 32, 32) : 0;
  return header >= lowest && header <= lowest + 8 ? std::optional(static_cast<char>(header)) : std::nullopt;
}

class Decoder {
 public:
  Decoder(Reader compressed, OnBzip2Block on_block) : cutter_(std::move(compressed)), on_block_(std::move(on_block)) {
    const Bits header = cutter_.next();
    if (header.count != 32 || !level_at_end(header)) damaged();
    level_ = *level_at_end(header);
  }

  size_t read(std::span<char> buffer) {
    size_t filled = 0;
    while (filled < buffer.size() && (taken_ < decoded_.size() || advance())) {
      const size_t count = decoded_.copy(buffer.data() + filled, buffer.size() - filled, taken_);
      filled += count;
      taken_ += count;
    }
    return filled;
  }

 private:
  struct Piece {
    Bits bits;
    char level = 0;
    std::optional<std::string> decoded;
    std::optional<Task> decoding;  // absent for the end of a stream
  };

  // A block can decode to 45 MB, so few are under way however many threads there are. None is at first, because a
  // caller may want only the start of the file.
  void look_ahead() {
    while (pieces_.size() <= std::min({pieces_taken_, 2 * ThreadPool::current_size() - 1, 8U})) {
      Bits bits = cutter_.next();
      if (bits.count == 0) return;
      Piece& piece = *pieces_.emplace_back(std::make_unique<Piece>(std::move(bits), level_));
      if (piece.bits.read(0, mark_bits) == stream_end_mark) {
        level_ = level_at_end(piece.bits).value_or(level_);
      } else {
        piece.decoding.emplace([&piece] { piece.decoded = decode(piece.bits, piece.level); });
      }
    }
  }

  std::unique_ptr<Piece> take_piece() {
    look_ahead();
    if (pieces_.empty()) damaged();
    std::unique_ptr<Piece> piece = std::move(pieces_.front());
    pieces_.pop_front();
    ++pieces_taken_;
    return piece;
  }

  // Returns false at the end of the file.
  bool advance() {
    while (!is_finished_) {
      const std::unique_ptr<Piece> piece = take_piece();
      if (piece->decoding) {
        take_block(*piece);
        return true;
      }
      end_stream(piece->bits);
    }
    return false;
  }

  // A block's own bits may spell a mark by chance, once in some terabytes.
  void take_block(Piece& piece) {
    constexpr int most_false_marks = 4;
    piece.decoding->wait();
    for (int joined = 0; !piece.decoded; ++joined) {
      if (joined == most_false_marks) damaged();
      const std::unique_ptr<Piece> next = take_piece();
      piece.bits.append(next->bits, 0, next->bits.count);
      piece.decoded = decode(piece.bits, piece.level);
    }
    checksum_ = std::rotl(checksum_, 1) ^ piece.bits.read(mark_bits, checksum_bits);
    decoded_ = std::move(*piece.decoded);
    taken_ = 0;
    if (on_block_) on_block_(decoded_.size(), piece.bits.count);
  }

  // After the checksum comes the next stream's header, or at most zeros.
  void end_stream(const Bits& piece) {
    constexpr uint64_t size = mark_bits + checksum_bits;
    if (piece.count < size || piece.read(mark_bits, checksum_bits) != std::exchange(checksum_, 0)) damaged();
    look_ahead();
    is_finished_ = pieces_.empty();
    const uint64_t rest = piece.count - size;
    bool is_sound = is_finished_ ? !cutter_.is_stuck : rest / 8 == 4 && piece.ends_at_byte && level_at_end(piece);
    for (uint64_t at = size + rest % 8; is_finished_ && at < piece.count; at += 8) is_sound &= piece.read(at, 8) == 0;
    if (!is_sound) malformed("bytes follow the bzip2 data");
  }

  Cutter cutter_;
  OnBzip2Block on_block_;
  unsigned pieces_taken_ = 0;
  char level_ = 0;  // of the stream that is being cut
  std::deque<std::unique_ptr<Piece>> pieces_;
  std::string decoded_;
  size_t taken_ = 0;
  uint32_t checksum_ = 0;
  bool is_finished_ = false;
};

}  // namespace

Reader bzip2_reader(Reader compressed, OnBzip2Block on_block) {
  return [decoder = std::make_unique<Decoder>(std::move(compressed), std::move(on_block))](std::span<char> buffer) {
    return decoder->read(buffer);
  };
}

}  // namespace wheelgate
