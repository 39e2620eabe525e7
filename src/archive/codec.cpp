// Deflate and gzip go through ISA-L, which is twice as fast as zlib and, unlike libarchive, checks gzip's trailer.
// zstd is called directly to spare a copy, and bzip2 to use several cores. libarchive does the rest.

#include "archive/codec.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <cstring>
#include <memory>
#include <utility>

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "archive/bzip2.h"
#include "archive/libarchive.h"
#include "base/error.h"

namespace wheelgate {
namespace {

using namespace std::string_view_literals;

class Inflater {
 public:
  Inflater(Reader compressed, Codec codec) : compressed_(std::move(compressed)), codec_(codec) {
    isal_inflate_init(&state_);
    state_.crc_flag = codec == Codec::gzip ? ISAL_GZIP : ISAL_DEFLATE;
  }

  size_t read(std::span<char> buffer) {
    state_.next_out = reinterpret_cast<uint8_t*>(buffer.data());
    state_.avail_out = buffer.size();
    while (state_.avail_out > 0) {
      if (state_.block_state == ISAL_BLOCK_FINISH && !start_next_stream()) break;
      const bool is_starved = state_.avail_in == 0 && !refill();
      const uint32_t room = state_.avail_out;
      const int status = isal_inflate(&state_);
      if (status == ISAL_INCORRECT_CHECKSUM) malformed("the gzip data fails its checksum");
      if (status != ISAL_DECOMP_OK) malformed("the {} data is damaged", to_string(codec_));
      if (is_starved && state_.avail_out == room && state_.block_state != ISAL_BLOCK_FINISH) {
        malformed("the {} data is cut short", to_string(codec_));
      }
    }
    return buffer.size() - state_.avail_out;
  }

 private:
  // Keeps what is unread, and returns whether there is any input now.
  bool refill() {
    if (state_.avail_in > 0) std::memmove(input_.data(), state_.next_in, state_.avail_in);
    state_.avail_in += compressed_(std::span(input_).subspan(state_.avail_in));
    state_.next_in = reinterpret_cast<uint8_t*>(input_.data());
    return state_.avail_in > 0;
  }

  // A gzip file may be several streams in a row, and padded with zeros.
  bool start_next_stream() {
    if (codec_ == Codec::deflate) {
      if (state_.read_in_length >= 8 || state_.avail_in > 0 || refill()) malformed("bytes follow the deflate data");
      return false;
    }
    for (; state_.avail_in > 0 || refill(); ++state_.next_in, --state_.avail_in) {
      if (*state_.next_in == 0) continue;
      // ISA-L wants the header in one piece.
      if (state_.avail_in < input_.size() / 2) refill();
      if (*state_.next_in != 0x1F) malformed("bytes follow the gzip data");
      isal_inflate_reset(&state_);
      state_.crc_flag = ISAL_GZIP;
      return true;
    }
    return false;
  }

  Reader compressed_;
  Codec codec_;
  inflate_state state_;
  std::array<char, 256 << 10> input_;
};

class ZstdDecoder {
 public:
  explicit ZstdDecoder(Reader compressed) : compressed_(chunks_of(std::move(compressed))) {
    const int bits = std::bit_width(value_of(Limit::window_size)) - 1;
    ZSTD_DCtx_setParameter(context_.get(), ZSTD_d_windowLogMax, std::clamp(bits, 10, 31));
  }

  size_t read(std::span<char> buffer) {
    ZSTD_outBuffer output{buffer.data(), buffer.size(), 0};
    while (output.pos < output.size) {
      if (input_.pos == input_.size) {
        const std::string_view chunk = compressed_();
        input_ = {chunk.data(), chunk.size(), 0};
      }
      if (is_between_frames_ && unread().starts_with('\0')) skip_padding();
      if (input_.size == 0 && is_between_frames_) break;
      const size_t before = output.pos;
      const size_t status = ZSTD_decompressStream(context_.get(), &output, &input_);
      if (ZSTD_getErrorCode(status) == ZSTD_error_frameParameter_windowTooLarge) {
        exceed(Limit::window_size, "the window that the zstd data needs");
      }
      if (ZSTD_getErrorCode(status) == ZSTD_error_memory_allocation) {
        fail(ErrorKind::limit, "the zstd data needs a larger window than there is memory for");
      }
      if (ZSTD_isError(status) != 0) malformed("the zstd data is damaged: {}", ZSTD_getErrorName(status));
      is_between_frames_ = status == 0;
      if (input_.size == 0 && output.pos == before && status != 0) malformed("the zstd data is cut short");
    }
    return output.pos;
  }

 private:
  std::string_view unread() const {
    return {static_cast<const char*>(input_.src) + input_.pos, input_.size - input_.pos};
  }

  // bsdtar fills up what it writes to a pipe with zeros.
  void skip_padding() {
    for (std::string_view rest = unread(); !rest.empty(); rest = compressed_()) {
      if (rest.find_first_not_of('\0') != std::string_view::npos) malformed("bytes follow the zstd data");
    }
    input_ = {};
  }

  Chunks compressed_;
  std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
  ZSTD_inBuffer input_{};
  bool is_between_frames_ = false;
};

// Each is named, as choosing by code would link all of libarchive's, and with them lzo, which is under the GPL.
using Filter = int (*)(archive*);

class FilterDecoder {
 public:
  FilterDecoder(Reader compressed, Codec codec, Filter filter)
      : archive_(chunks_of(std::move(compressed))), codec_(codec) {
    // Anything less than ARCHIVE_OK means that libarchive would run an outside program.
    if (filter(archive_.get()) != ARCHIVE_OK) {
      fail(ErrorKind::unsupported, "this build cannot read {} data", to_string(codec));
    }
    archive_read_support_format_raw(archive_.get());
    archive_read_support_format_empty(archive_.get());
    archive_entry* entry = nullptr;
    check(archive_.open());
    // libarchive applies a filter as often as the data looks like it: perhaps never, perhaps twice.
    const int times = archive_filter_count(archive_.get()) - 1;
    if (times == 0) malformed("the {} data is damaged at its start", to_string(codec));
    if (times > 1)
      fail(ErrorKind::unsupported, "data that is compressed with {} twice is not supported", to_string(codec));
    check(archive_read_next_header(archive_.get(), &entry));
    is_empty_ = archive_format(archive_.get()) == ARCHIVE_FORMAT_EMPTY;
  }

  size_t read(std::span<char> buffer) {
    const size_t count = is_empty_ ? 0 : check(archive_read_data(archive_.get(), buffer.data(), buffer.size()));
    if (count == 0) archive_.expect_end_of("compressed data");
    return count;
  }

 private:
  int64_t check(int64_t status) {
    if (status < 0 && archive_errno(archive_.get()) == ENOMEM) {
      fail(ErrorKind::limit, "the {} data needs a larger dictionary than there is memory for", to_string(codec_));
    }
    if (status < 0) malformed("the {} data is damaged or cut short: {}", to_string(codec_), archive_.cause());
    return status;
  }

  LibArchive archive_;
  Codec codec_;
  bool is_empty_ = false;
};

template <typename Decoder, typename... Args>
Reader reader_of(Args&&... args) {
  return [decoder = std::make_unique<Decoder>(std::forward<Args>(args)...)](std::span<char> buffer) {
    return decoder->read(buffer);
  };
}

struct CodecInfo {
  std::string_view name;
  std::string_view magic;
  Filter filter = nullptr;
};

// In the order of `Codec`.
constexpr CodecInfo codecs[] = {{"uncompressed"},
                                {"deflate"},
                                {"gzip", "\x1F\x8B"},
                                {"zstd", "\x28\xB5\x2F\xFD"},
                                {"bzip2", "BZh"},
                                {"xz", "\3757zXZ", archive_read_support_filter_xz},
                                {"lzma", "\x5D\0\0"sv, archive_read_support_filter_lzma},
                                {"lzip", "LZIP", archive_read_support_filter_lzip},
                                {"lz4", "\x04\x22\x4D\x18", archive_read_support_filter_lz4},
                                {"compress", "\x1F\x9D", archive_read_support_filter_compress}};

}  // namespace

Codec detect_codec(std::string_view head) {
  // pzstd starts with a frame that decoders skip.
  if (head.starts_with("\x50\x2A\x4D\x18")) return Codec::zstd;
  for (const CodecInfo& codec : codecs) {
    if (!codec.magic.empty() && head.starts_with(codec.magic)) return static_cast<Codec>(&codec - codecs);
  }
  return Codec::none;
}

std::string_view to_string(Codec codec) { return codecs[std::to_underlying(codec)].name; }

Reader decompress(Codec codec, Reader compressed) {
  if (codec == Codec::none) return compressed;
  if (codec == Codec::deflate || codec == Codec::gzip) return reader_of<Inflater>(std::move(compressed), codec);
  if (codec == Codec::zstd) return reader_of<ZstdDecoder>(std::move(compressed));
  if (codec == Codec::bzip2) return bzip2_reader(std::move(compressed));
  return reader_of<FilterDecoder>(std::move(compressed), codec, codecs[std::to_underlying(codec)].filter);
}

uint32_t update_crc32(uint32_t crc, std::string_view bytes) {
  return crc32_gzip_refl(crc, reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
}

}  // namespace wheelgate
