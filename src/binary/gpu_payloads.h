#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace wheelgate {

// Whether a file that starts so is worth the guess. A PE file names its sections first, and CUDA has left macOS.
bool may_have_kernel_section(std::string_view start);

using PayloadFound = std::function<void(uint64_t start, uint64_t end)>;

// Guesses, as a binary streams by, where its CUDA kernels lie. They are most of a GPU library, and no rule reads them.
// It is only a guess, as the section headers come last: whoever leaves those bytes out must notice a read of them.
class CudaPayloads {
 public:
  // `chunk` is the next part of the file. Reports, in order, each payload whose header ends in it.
  void feed(std::string_view chunk, const PayloadFound& found);

 private:
  void take_header(const PayloadFound& found);

  uint64_t position_ = 0;
  uint64_t header_start_ = 0;
  uint64_t container_end_ = 0;
  uint64_t run_start_ = 0;  // of containers with no gap between them
  std::string header_;
};

// The same for HIP kernels.
class HipPayloads {
 public:
  void feed(std::string_view chunk, const PayloadFound& found);

 private:
  void take_page(const PayloadFound& found);

  uint64_t position_ = 0;
  uint64_t page_start_ = 0;
  uint64_t bundle_end_ = 0;
  uint64_t run_start_ = 0;  // of bundles with only alignment between them
  std::string page_;        // of most pages, only the first bytes
};

}  // namespace wheelgate
