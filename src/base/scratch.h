#pragma once

#include <cstdint>
#include <string>
#include <string_view>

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
  // Takes the pages that were read so far out of the process's memory. The view stays valid.
  void release_pages() const;

 private:
  [[noreturn]] void fail_to(std::string_view action) const;

  std::string folder_;
  int descriptor_ = -1;
  uint64_t size_ = 0;
  void* mapping_ = nullptr;
};

}  // namespace wheelgate
