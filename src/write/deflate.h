#pragma once

#include <mutex>

#include "archive/source.h"
#include "binary/read.h"

namespace wheelgate {

struct PackedPiece {
  uint64_t offset = 0;
  uint64_t size = 0;
};

struct Deflated {
  uint64_t size = 0;
  uint32_t crc = 0;
  std::array<uint8_t, 32> sha256{};
  std::vector<PackedPiece> pieces;  // of the stream, in the deflater's file
};

// Compresses files into one scratch file. Threads may share it, and a stream is the same for any number of them.
class Deflater {
 public:
  explicit Deflater(int level) : level_(level) {}

  Deflated deflate(std::string_view content, const Release& release = {});
  const ScratchFile& file() const { return file_; }

 private:
  int level_;
  std::mutex mutex_;
  ScratchFile file_;
};

}  // namespace wheelgate
