// gpu_cuda.cpp and gpu_hip.cpp describe the formats. A CUDA container's header and an entry's both have, in their first
// 16 bytes, all that it takes to step over them. A HIP bundle starts on a page, which then tells its size.

#include "binary/gpu_payloads.h"

#include "base/bytes.h"
#include "base/search.h"
#include "binary/gpu.h"

namespace wheelgate {
namespace {

using namespace std::string_view_literals;

// The magic, version 1, and the header's size.
constexpr std::string_view container_start = "\x50\xed\x55\xba\x01\x00\x10\x00"sv;
constexpr size_t header_size = 16;
constexpr uint64_t largest_container = 1ULL << 40;
// In their own section, containers follow each other with no gap. Those among a library's ordinary data, whose strings
// are searched, have padding between them.
constexpr uint64_t shortest_run = 16 << 20;

}  // namespace

bool may_have_kernel_section(std::string_view start) {
  return start.starts_with("\177ELF") ||
         (start.starts_with("MZ") && (start.contains(".nv_fatb") || start.contains(".hip_fat")));
}

void CudaPayloads::feed(std::string_view chunk, const PayloadFound& found) {
  const uint64_t start = position_;
  position_ += chunk.size();
  while (header_start_ + header_.size() < position_) {
    std::string_view rest = chunk.substr(header_start_ + header_.size() - start);
    if (header_.empty() && header_start_ >= container_end_) {
      const size_t skipped = std::min(find_needle(rest, container_start), rest.size());
      header_start_ += skipped;
      rest.remove_prefix(skipped);
    }
    header_ += rest.substr(0, header_size - header_.size());
    if (header_.size() == header_size) take_header(found);
  }
}

void CudaPayloads::take_header(const PayloadFound& found) {
  const Bytes header(header_);
  const uint64_t size = std::min(header.u64(8), largest_container);
  if (header_start_ >= container_end_) {
    if (header_start_ != container_end_) run_start_ = header_start_;
    header_start_ += header_size;
    container_end_ = header_start_ + size;
  } else {
    const uint64_t payload = header_start_ + header.u32(4);
    if (header.u32(4) < header_size || payload + size > container_end_) {
      container_end_ = run_start_ = header_start_ += header_size;
    } else {
      if (payload - run_start_ >= shortest_run) found(payload, payload + size);
      header_start_ = payload + size;
    }
  }
  header_.clear();
}

void HipPayloads::feed(std::string_view chunk, const PayloadFound& found) {
  constexpr size_t mark_size = compressed_bundle_magic.size();
  const uint64_t start = position_;
  position_ += chunk.size();
  while (page_start_ + page_.size() < position_) {
    const uint64_t wanted = page_.size() < mark_size ? mark_size : bundle_alignment;
    page_ += chunk.substr(page_start_ + page_.size() - start, wanted - page_.size());
    if (page_.size() < wanted || page_ == compressed_bundle_magic || page_ == offload_bundle_magic.substr(0, mark_size))
      continue;
    if (page_.size() == bundle_alignment) take_page(found);
    page_start_ = std::max(page_start_ + 1, bundle_end_) + bundle_alignment - 1;
    page_start_ -= page_start_ % bundle_alignment;
    page_.clear();
  }
}

void HipPayloads::take_page(const PayloadFound& found) {
  const BundleExtent bundle = extent_of_bundle(page_);
  if (bundle.size == 0) return;
  if (page_start_ > bundle_end_ + bundle_alignment) run_start_ = page_start_;
  bundle_end_ = page_start_ + std::min(bundle.size, largest_container);
  const uint64_t payload = std::max(page_start_ + bundle.read, run_start_ + shortest_run);
  if (payload < bundle_end_) found(payload, bundle_end_);
}

}  // namespace wheelgate
