#include "base/compress.h"

#include <memory>
#include <utility>

#include <zstd.h>

#include "base/error.h"

namespace wheelgate {

std::string compress(std::string_view bytes) {
  const std::unique_ptr<ZSTD_CCtx, size_t (*)(ZSTD_CCtx*)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, 7);
  std::string frame(ZSTD_compressBound(bytes.size()), '\0');
  const size_t size = ZSTD_compress2(context.get(), frame.data(), frame.size(), bytes.data(), bytes.size());
  if (ZSTD_isError(size) != 0) fail(ErrorKind::io, "cannot compress: {}", ZSTD_getErrorName(size));
  frame.resize(size);
  return frame;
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
