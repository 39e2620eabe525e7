// Deflate data is a row of blocks (RFC 1951). A block starts with a bit that marks the last one, and two bits of type.
// A dynamic block then lists its Huffman codes. gzip (RFC 1952) puts a header before the data, and a CRC and size
// after.
//
// ISA-L unpacks twice as fast as zlib, but takes a list of codes with a gap, which zlib, and so pip and uv, refuses. So
// zlib judges the start of each dynamic block, and ISA-L unpacks it. ISA-L has no option to stop between blocks. But it
// stops after a last block, and keeps its place in the input for as long as some output waits in its own buffer. So it
// is told that every block is the last, and that one byte always waits, and the output is taken from that buffer.

#include "archive/inflate.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>
#include <new>

#include <isa-l/igzip_lib.h>
#include <zlib.h>

#include "base/error.h"

namespace wheelgate {
namespace {

// 17 bits of counts, 19 lengths of 3 bits, and up to 320 code lengths of 7 bits.
constexpr size_t longest_block_header = 300;

class HeaderJudge {
 public:
  HeaderJudge() {
    if (inflateInit2(&stream_, -MAX_WBITS) != Z_OK) throw std::bad_alloc();
  }
  HeaderJudge(const HeaderJudge&) = delete;
  HeaderJudge& operator=(const HeaderJudge&) = delete;
  ~HeaderJudge() { inflateEnd(&stream_); }

  // zlib's objection to the block that starts at the next bit of `state`, or null.
  const char* objection(const inflate_state& state) {
    const int odd_bits = state.read_in_length % 8;
    std::array<uint8_t, sizeof(state.read_in) + longest_block_header> bytes;
    size_t count = 0;
    for (int bit = odd_bits; bit < state.read_in_length; bit += 8)
      bytes[count++] = static_cast<uint8_t>(state.read_in >> bit);
    const size_t more = std::min<size_t>(state.avail_in, longest_block_header);
    std::copy_n(state.next_in, more, bytes.data() + count);
    inflateReset(&stream_);
    inflatePrime(&stream_, odd_bits, static_cast<int>(state.read_in & 0x7F));
    uint8_t no_output = 0;
    stream_.next_in = bytes.data();
    stream_.avail_in = static_cast<uInt>(count + more);
    stream_.next_out = &no_output;
    stream_.avail_out = 0;
    return inflate(&stream_, Z_TREES) == Z_DATA_ERROR ? stream_.msg : nullptr;
  }

 private:
  z_stream stream_{};
};

class Inflater {
 public:
  Inflater(Reader compressed, Codec codec) : compressed_(std::move(compressed)), codec_(codec) {
    isal_inflate_init(&state_);
  }

  size_t read(std::span<char> buffer) {
    size_t count = 0;
    while (count < buffer.size() && stage_ != Stage::end) {
      if (delivered_ < state_.tmp_out_valid) {
        count += deliver(buffer.subspan(count));
      } else if (stage_ == Stage::before_stream) {
        start_stream();
      } else if (state_.block_state != ISAL_BLOCK_INPUT_DONE) {
        unpack();
      } else if (is_last_block_) {
        stage_ = end_stream();
      } else {
        start_block();
      }
    }
    return count;
  }

 private:
  enum class Stage { before_stream, in_stream, end };

  [[noreturn]] void cut_short() const { malformed("the {} data is cut short", to_string(codec_)); }

  // Keeps what is unread, and returns whether there is any input now.
  bool refill() {
    if (state_.avail_in > 0) std::memmove(input_.data(), state_.next_in, state_.avail_in);
    state_.avail_in += compressed_(std::span(input_).subspan(state_.avail_in));
    state_.next_in = reinterpret_cast<uint8_t*>(input_.data());
    return state_.avail_in > 0;
  }

  // Makes sure that ISA-L's bit buffer holds a byte, if the input has one. What lies above its length is cleared.
  bool load_byte() {
    if (state_.read_in_length >= 8) return true;
    state_.read_in &= (uint64_t{1} << state_.read_in_length) - 1;
    if (state_.avail_in == 0 && !refill()) return false;
    state_.read_in |= uint64_t{*state_.next_in++} << state_.read_in_length;
    --state_.avail_in;
    state_.read_in_length += 8;
    return true;
  }

  uint32_t take_bits(int count) {
    const auto bits = static_cast<uint32_t>(state_.read_in & ((1U << count) - 1));
    state_.read_in >>= count;
    state_.read_in_length -= count;
    return bits;
  }

  uint32_t take_word() {
    uint32_t word = 0;
    for (int shift = 0; shift < 32; shift += 8) {
      if (!load_byte()) cut_short();
      word |= take_bits(8) << shift;
    }
    return word;
  }

  void skip_gzip_header() {
    isal_gzip_header header;
    isal_gzip_header_init(&header);
    for (int status = ISAL_END_INPUT; status != ISAL_DECOMP_OK;) {
      if (state_.avail_in < input_.size() / 2 && !refill()) cut_short();
      status = isal_read_gzip_header(&state_, &header);
      if (status < 0) malformed("the gzip data is damaged");
    }
  }

  void start_stream() {
    isal_inflate_reset(&state_);
    delivered_ = 0;
    crc_ = size_ = 0;
    if (codec_ == Codec::gzip) skip_gzip_header();
    stage_ = Stage::in_stream;
    start_block();
  }

  void start_block() {
    if (state_.avail_in < longest_block_header) refill();
    load_byte();
    if (state_.read_in_length < 3) cut_short();
    constexpr uint64_t dynamic_type = 2;
    if (const char* objection = (state_.read_in >> 1 & 3) == dynamic_type ? judge_.objection(state_) : nullptr)
      malformed("the {} data is damaged, so pip and uv refuse it: {}", to_string(codec_), objection);
    is_last_block_ = (state_.read_in & 1) != 0;
    state_.read_in |= 1;
    state_.block_state = ISAL_BLOCK_NEW_HDR;
  }

  // Fills ISA-L's buffer, or if that is full, has ISA-L make room in it.
  void unpack() {
    const bool is_starved = state_.avail_in == 0 && !refill();
    const bool has_room = state_.tmp_out_valid < 2 * ISAL_DEF_HIST_SIZE;
    state_.next_out = &no_output_;
    state_.avail_out = 0;
    state_.tmp_out_processed = delivered_ - 1;
    if (isal_inflate(&state_) != ISAL_DECOMP_OK) malformed("the {} data is damaged", to_string(codec_));
    delivered_ = state_.tmp_out_processed + 1;
    if (is_starved && has_room && delivered_ == state_.tmp_out_valid && state_.block_state != ISAL_BLOCK_INPUT_DONE)
      cut_short();
  }

  size_t deliver(std::span<char> room) {
    const size_t count = std::min(room.size(), static_cast<size_t>(state_.tmp_out_valid - delivered_));
    std::memcpy(room.data(), state_.tmp_out_buffer + delivered_, count);
    delivered_ += static_cast<int32_t>(count);
    if (codec_ == Codec::gzip) crc_ = update_crc32(crc_, {room.data(), count});
    size_ += static_cast<uint32_t>(count);
    return count;
  }

  // A gzip file may be several streams in a row, and padded with zeros.
  Stage end_stream() {
    take_bits(state_.read_in_length % 8);
    if (codec_ == Codec::deflate) {
      if (load_byte()) malformed("bytes follow the deflate data");
      return Stage::end;
    }
    // The bit buffer holds at most these eight bytes, so it is empty after them.
    if (take_word() != crc_ || take_word() != size_) malformed("the gzip data fails its checksum");
    for (; state_.avail_in > 0 || refill(); ++state_.next_in, --state_.avail_in) {
      if (*state_.next_in == 0) continue;
      if (*state_.next_in != 0x1F) malformed("bytes follow the gzip data");
      return Stage::before_stream;
    }
    return Stage::end;
  }

  Reader compressed_;
  Codec codec_;
  Stage stage_ = Stage::before_stream;
  bool is_last_block_ = false;
  uint32_t crc_ = 0;
  uint32_t size_ = 0;      // modulo 2^32, as gzip has it
  int32_t delivered_ = 0;  // how much of ISA-L's buffer the reader has had
  uint8_t no_output_ = 0;
  HeaderJudge judge_;
  inflate_state state_;
  std::array<char, 256 << 10> input_;
};

}  // namespace

Reader inflate_reader(Reader compressed, Codec codec) {
  return [inflater = std::make_unique<Inflater>(std::move(compressed), codec)](std::span<char> buffer) {
    return inflater->read(buffer);
  };
}

std::string inflate_zlib(std::string_view packed, uint64_t most) {
  // The stream does not state its size, so the buffer grows until it fits.
  for (uint64_t room = 64 << 10;; room *= 4) {
    std::string bytes(room > most ? most + 1 : room, '\0');
    uLongf size = bytes.size();
    const int status = uncompress(reinterpret_cast<Bytef*>(bytes.data()), &size,
                                  reinterpret_cast<const Bytef*>(packed.data()), packed.size());
    if (status != Z_OK && (status != Z_BUF_ERROR || size < bytes.size())) malformed("the zlib data is damaged");
    bytes.resize(size);
    if (status == Z_OK || size > most) return bytes;
  }
}

}  // namespace wheelgate
