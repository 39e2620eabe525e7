// Deflate and gzip have their own file, since libarchive's are slow and do not check gzip's trailer. zstd is called
// directly to spare a copy, and bzip2 to use several cores. libarchive does the rest.

#include "archive/codec.h"

#include <algorithm>
#include <bit>
#include <cerrno>
#include <memory>
#include <utility>

#include <isa-l/crc.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "archive/bzip2.h"
#include "archive/inflate.h"
#include "archive/libarchive.h"
#include "base/error.h"

namespace wheelgate {
namespace {

using namespace std::string_view_literals;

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
  if (codec == Codec::deflate || codec == Codec::gzip) return inflate_reader(std::move(compressed), codec);
  if (codec == Codec::zstd) return reader_of<ZstdDecoder>(std::move(compressed));
  if (codec == Codec::bzip2) return bzip2_reader(std::move(compressed));
  return reader_of<FilterDecoder>(std::move(compressed), codec, codecs[std::to_underlying(codec)].filter);
}

uint32_t update_crc32(uint32_t crc, std::string_view bytes) {
  return crc32_gzip_refl(crc, reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
}

}  // namespace wheelgate
