#include "package/spool.h"

namespace wheelgate {

Spool::Spool(uint64_t size, bool without_kernels) : without_kernels_(without_kernels) {
  if (size <= memory_size) {
    memory_.reserve(size);
    return;
  }
  file_.emplace();
}

void Spool::append(std::string_view bytes) {
  if (!file_) {
    memory_ += bytes;
    return;
  }
  // Only whole pages are saved, and a few of those are not worth another call to write.
  constexpr uint64_t page = 4096;
  const auto omit = [&](uint64_t start, uint64_t end) {
    const bool is_in_order = omitted_.ranges.empty() || omitted_.ranges.back().end <= start;
    if (is_in_order && end - start >= 9 * page)
      omitted_.ranges.push_back({(start + page - 1) / page * page, end / page * page});
  };
  if (without_kernels_) {
    cuda_.feed(bytes, omit);
    hip_.feed(bytes, omit);
  }
  while (!bytes.empty()) {
    const uint64_t at = file_->size();
    const auto [start, end] = omitted_.first_ending_after(at);
    const std::string_view part = bytes.substr(0, (at < start ? start : end) - at);
    at < start ? file_->append(part) : file_->skip(part.size());
    bytes.remove_prefix(part.size());
  }
}

std::string_view Spool::view() {
  if (!file_) return memory_;
  omitted_.file = file_->map().data();
  return file_->map();
}

// The readers go through `Bytes` for a binary's tables and GPU containers. All else that is read, by the searches for
// strings and credentials among others, lies in another section than the GPU's or in none.
bool Spool::lacks_needed_bytes(std::span<const Binary> binaries) const {
  if (omitted_.ranges.empty()) return false;
  if (omitted_.was_read || binaries.size() != 1) return true;
  uint64_t inside = 0;  // how many of the ranges, from the first on, lie in GPU sections
  for (const Section& section : binaries[0].sections) {
    if (section.role != Section::Role::gpu && omitted_.overlaps(section.offset, section.size)) return true;
    while (inside < omitted_.ranges.size() && section.offset <= omitted_.ranges[inside].start &&
           omitted_.ranges[inside].end <= section.offset + section.size) {
      ++inside;
    }
  }
  return inside < omitted_.ranges.size();
}

}  // namespace wheelgate
