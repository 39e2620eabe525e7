#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace wheelgate {

// A file in TMPDIR that has no name, so that nothing stays behind however the program ends.
// A full or unusable folder is an `io` Error.
class ScratchFile {
 public:
  ScratchFile();
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile();

  void append(std::string_view bytes);
  int descriptor() const { return descriptor_; }
  // All that was appended, mapped until this object ends. Nothing may be appended afterwards.
  std::string_view map();
  // Takes the pages that were read so far out of the process's memory; between holes, only those of `stretch`.
  // The view stays valid.
  void release_pages(std::string_view stretch = {}) const;

  // Lets `append` drop the bytes at these offsets, which lie ahead of it and of any earlier hole. They read as zeros.
  void leave_out(uint64_t start, uint64_t end);
  bool was_hole_read() const;

 private:
  struct Hole {
    uint64_t start = 0;
    uint64_t end = 0;
  };

  void write_at_end(std::string_view bytes);
  void cover_holes();
  char* at(uint64_t offset) const { return static_cast<char*>(mapping_) + offset; }
  [[noreturn]] void fail_to(std::string_view action) const;

  std::string folder_;
  int descriptor_ = -1;
  uint64_t size_ = 0;
  void* mapping_ = nullptr;
  std::vector<Hole> holes_;
  size_t next_hole_ = 0;
};

}  // namespace wheelgate
