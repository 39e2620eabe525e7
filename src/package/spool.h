#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/scratch.h"
#include "binary/gpu_payloads.h"

namespace wheelgate {

// One member while it is examined: in memory, or in a scratch file if it is large.
class Spool {
 public:
  static constexpr uint64_t memory_size = 8 << 20;

  // With `without_kernels`, what looks like GPU kernels is left out and reads as zeros.
  Spool(uint64_t size, bool without_kernels);

  void append(std::string_view bytes);
  // Nothing may be appended afterwards.
  std::string_view view() { return file_ ? file_->map() : memory_; }
  void release_pages(std::string_view stretch) const;
  // Whether any byte that was left out has been read, so that all that came of the view is void.
  bool was_missed() const { return file_ && file_->was_hole_read(); }

 private:
  std::string memory_;
  std::optional<ScratchFile> file_;
  std::optional<GpuPayloads> payloads_;
};

}  // namespace wheelgate
