#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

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
std::string read_range(const Source& source, uint64_t offset, uint64_t length);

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

class FileSource final : public Source {
 public:
  // Throws an `io` Error unless `path` is a regular file that can be read.
  explicit FileSource(const std::string& path);
  // Reads a file that is open already, through a descriptor of its own.
  explicit FileSource(int descriptor);
  FileSource(const FileSource&) = delete;
  FileSource& operator=(const FileSource&) = delete;
  ~FileSource() override;

  uint64_t size() const override { return size_; }
  void read(uint64_t offset, std::span<char> buffer) const override;

  // Throws an `io` Error if the file was written to since it was opened, or if `path` now names another.
  void expect_unchanged(const std::string& path) const;

 private:
  void measure();

  int descriptor_;
  uint64_t size_ = 0;
  std::array<int64_t, 5> version_{};
};

}  // namespace wheelgate
