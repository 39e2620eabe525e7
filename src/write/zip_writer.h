#pragma once

#include "archive/zip.h"
#include "write/deflate.h"
#include "write/patch.h"

namespace wheelgate {

// Writes a zip in the plainest form: no data descriptors, no comments, and ZIP64 fields only where a number needs them.
class ZipWriter {
 public:
  // `time` is that of every entry, in seconds since 1970. A zip knows only the years 1980 to 2107.
  ZipWriter(ByteSink sink, uint64_t time);

  // Takes the name, method, CRC, size, mode and UTF-8 flag from `entry`. The pieces of `source` are its packed data.
  void add(const ZipEntry& entry, const Source& source, std::span<const PackedPiece> pieces);
  void finish();

 private:
  void write(std::string_view bytes);

  ByteSink sink_;
  std::string time_;
  std::string buffer_;
  std::string directory_;
  uint64_t offset_ = 0;
  uint64_t count_ = 0;
};

}  // namespace wheelgate
