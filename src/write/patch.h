#pragma once

#include <functional>
#include <string>

#include "base/bytes.h"
#include "binary/read.h"

namespace wheelgate {

using ByteSink = std::function<void(std::string_view)>;

// Throws an `unsupported` Error if the value does not fit into `width` bytes.
std::string encode_number(uint64_t value, size_t width, std::endian order = std::endian::little);
void set_number(std::string& bytes, uint64_t offset, uint64_t value, size_t width, std::endian order);

// A file and changes to it. Only the changes are held in memory.
class Patch {
 public:
  // `original` must outlive the patch.
  Patch(std::string_view original, Release release) : original_(original), release_(std::move(release)) {}

  std::string_view original() const { return original_; }
  uint64_t size() const { return size_; }

  // Later changes win. Both throw a `malformed` Error for a range that is not within the file.
  void put(uint64_t offset, std::string bytes);
  void zero(uint64_t offset, uint64_t length);
  // Cuts off the end of the original, or adds zeros.
  void resize(uint64_t size);
  // Returns the offset of the bytes.
  uint64_t append(std::string bytes, uint64_t alignment = 1);

  // Every piece but the last is a whole number of mebibytes.
  void write(const ByteSink& sink) const;

 private:
  struct Change {
    uint64_t offset = 0;
    uint64_t length = 0;
    std::string bytes;  // empty for zeros
  };
  void add(Change change);

  std::string_view original_;
  Release release_;
  uint64_t size_ = original_.size();
  uint64_t kept_ = size_;
  std::vector<Change> changes_;
};

}  // namespace wheelgate
