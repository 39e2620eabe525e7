#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "platform/host.h"

namespace wheelgate {

// Bytes that can be read in any order, from several threads at once: a local file, or one behind a server.
class Source {
 public:
  virtual ~Source() = default;
  virtual uint64_t size() const = 0;
  // Fills `buffer`, or throws an `io` Error. Callers keep within `size`.
  virtual void read(uint64_t offset, std::span<char> buffer) const = 0;
};

// Up to `length` bytes: fewer only where the source ends.
inline std::string read_range(const Source& source, uint64_t offset, uint64_t length) {
  std::string bytes(std::min(length, source.size() - std::min(offset, source.size())), '\0');
  if (!bytes.empty()) source.read(offset, bytes);
  return bytes;
}

class MemorySource final : public Source {
 public:
  // `bytes` must outlive the source.
  explicit MemorySource(std::string_view bytes) : bytes_(bytes) {}

  uint64_t size() const override { return bytes_.size(); }
  void read(uint64_t offset, std::span<char> buffer) const override {
    bytes_.copy(buffer.data(), buffer.size(), offset);
  }

 private:
  std::string_view bytes_;
};

class FileSource final : public Source, public InputFile {
 public:
  using InputFile::InputFile;

  uint64_t size() const override { return InputFile::size(); }
  void read(uint64_t offset, std::span<char> buffer) const override { InputFile::read(offset, buffer); }
};

}  // namespace wheelgate
