#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/bytes.h"
#include "binary/gpu_payloads.h"
#include "model/binary.h"
#include "platform/host.h"

namespace wheelgate {

// One member while it is examined: in memory, or in a scratch file if it is large.
class Spool {
 public:
  static constexpr uint64_t memory_size = 8 << 20;

  // With `without_kernels`, what looks like GPU kernels is left out and reads as zeros.
  Spool(uint64_t size, bool without_kernels);

  void append(std::string_view bytes);
  // Nothing may be appended afterwards.
  std::string_view view();
  void release_pages() const {
    if (file_) file_->release_pages();
  }

  // Null if nothing was left out.
  const OmittedRanges* omitted() const { return omitted_.ranges.empty() ? nullptr : &omitted_; }
  // Whether `binaries`, which were read from the view, or any later search of it could depend on what was left out.
  bool lacks_needed_bytes(std::span<const Binary> binaries) const;

 private:
  std::string memory_;
  std::optional<ScratchFile> file_;
  bool without_kernels_;
  CudaPayloads cuda_;
  HipPayloads hip_;
  OmittedRanges omitted_;
};

}  // namespace wheelgate
