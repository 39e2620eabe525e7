#include "base/compress.h"

#include <array>
#include <memory>
#include <utility>

#include <zlib.h>
#include <zstd.h>

#include "base/error.h"

namespace wheelgate {

namespace {

size_t checked_by_zstd(size_t result) {
  if (ZSTD_isError(result) != 0) fail(ErrorKind::io, "cannot compress: {}", ZSTD_getErrorName(result));
  return result;
}

std::string zstd_frame(const auto& parts, int level) {
  const std::unique_ptr<ZSTD_CCtx, size_t (*)(ZSTD_CCtx*)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  if (!context) throw std::bad_alloc();
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, level);
  uint64_t left = 0;
  for (const std::string_view part : parts) left += part.size();
  ZSTD_CCtx_setPledgedSrcSize(context.get(), left);
  std::string frame;
  std::string buffer(ZSTD_CStreamOutSize(), '\0');
  const auto step = [&](ZSTD_inBuffer& in, ZSTD_EndDirective directive) {
    ZSTD_outBuffer out{buffer.data(), buffer.size(), 0};
    const size_t pending = checked_by_zstd(ZSTD_compressStream2(context.get(), &out, &in, directive));
    frame.append(buffer, 0, out.pos);
    return pending;
  };
  for (const std::string_view part : parts) {
    for (ZSTD_inBuffer in{part.data(), part.size(), 0}; in.pos < in.size;) step(in, ZSTD_e_continue);
  }
  for (ZSTD_inBuffer none{nullptr, 0, 0}; step(none, ZSTD_e_end) > 0;) {
  }
  frame.shrink_to_fit();
  return frame;
}

}  // namespace

std::string compress(std::string_view bytes) { return zstd_frame(std::array{bytes}, ZSTD_CLEVEL_DEFAULT); }
std::string compress(std::span<const std::string> parts) { return zstd_frame(parts, ZSTD_CLEVEL_DEFAULT); }
std::string compress_quickly(std::string_view bytes) { return zstd_frame(std::array{bytes}, -1); }

std::vector<uint8_t> compress_for_browser(std::string_view bytes) {
  constexpr int level = 4;
  if (!std::in_range<int32_t>(bytes.size())) fail(ErrorKind::limit, "the report is too large for a page");
  uLongf size = compressBound(static_cast<uLong>(bytes.size()));
  std::vector<uint8_t> stream(size);
  if (compress2(stream.data(), &size, reinterpret_cast<const Bytef*>(bytes.data()), static_cast<uLong>(bytes.size()),
                level) != Z_OK)
    throw std::bad_alloc();
  stream.resize(size);
  return stream;
}

uint64_t stated_size(std::string_view frame) {
  const uint64_t size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (!std::in_range<int64_t>(size)) malformed("a compressed part states no size");
  return size;
}

std::string decompress_frame(std::string_view frame) {
  std::string bytes(stated_size(frame), '\0');
  const size_t result = ZSTD_decompress(bytes.data(), bytes.size(), frame.data(), frame.size());
  if (ZSTD_isError(result) != 0) malformed("{}", ZSTD_getErrorName(result));
  return bytes;
}

}  // namespace wheelgate
