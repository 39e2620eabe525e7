#include "write/patch.h"
#include "base/text.h"

namespace wheelgate {

std::string encode_number(uint64_t value, size_t width, std::endian order) {
  if (width < 8 && value >> (8 * width) != 0)
    fail(ErrorKind::unsupported, "the number {} is too large for a field of {} bytes", value, width);
  std::string bytes(width, '\0');
  for (size_t i = 0; i < width; ++i) bytes[i] = static_cast<char>(value >> (8 * i));
  if (order == std::endian::big) std::ranges::reverse(bytes);
  return bytes;
}

void set_number(std::string& bytes, uint64_t offset, uint64_t value, size_t width, std::endian order) {
  Bytes(bytes).slice(offset, width);
  bytes.replace(offset, width, encode_number(value, width, order));
}

void Patch::add(Change change) {
  if (change.offset > size_ || change.length > size_ - change.offset)
    malformed("a table at offset {} runs past the end, at {}", change.offset, size_);
  changes_.push_back(std::move(change));
}

void Patch::put(uint64_t offset, std::string bytes) {
  const uint64_t length = bytes.size();
  add({offset, length, std::move(bytes)});
}

void Patch::zero(uint64_t offset, uint64_t length) { add({offset, length}); }

void Patch::resize(uint64_t size) {
  // A file's headers say how much padding a new segment takes, and damaged ones could fill the disk.
  constexpr uint64_t most_growth = 256 << 20;
  if (size > original_.size() + most_growth)
    fail(ErrorKind::unsupported, "the edit would make it {} larger, as padding", format_size(size - original_.size()));
  size_ = size;
  kept_ = std::min(kept_, size);
}

uint64_t Patch::append(std::string bytes, uint64_t alignment) {
  const uint64_t offset = (size_ + alignment - 1) / alignment * alignment;
  resize(offset + bytes.size());
  put(offset, std::move(bytes));
  return offset;
}

void Patch::write(const ByteSink& sink) const {
  constexpr uint64_t piece_size = 1 << 20;
  std::string piece;
  for (uint64_t start = 0; start < size_; start += piece_size) {
    const uint64_t end = std::min(start + piece_size, size_);
    const std::string_view kept = original_.substr(0, kept_).substr(std::min(start, kept_), piece_size);
    piece = kept;
    piece.resize(end - start);
    if (release_) release_(kept);
    for (const Change& change : changes_) {
      const uint64_t from = std::max(start, change.offset);
      const uint64_t to = std::min(end, change.offset + change.length);
      if (from >= to) continue;
      if (change.bytes.empty()) {
        piece.replace(from - start, to - from, to - from, '\0');
      } else {
        piece.replace(from - start, to - from, change.bytes, from - change.offset, to - from);
      }
    }
    sink(piece);
  }
}

}  // namespace wheelgate
