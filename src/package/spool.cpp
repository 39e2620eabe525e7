#include "package/spool.h"

namespace wheelgate {

Spool::Spool(uint64_t size, bool without_kernels) {
  if (size <= memory_size) {
    memory_.reserve(size);
    return;
  }
  file_.emplace();
  if (without_kernels) payloads_.emplace();
}

void Spool::append(std::string_view bytes) {
  if (!file_) {
    memory_ += bytes;
    return;
  }
  if (payloads_) payloads_->feed(bytes, [&](uint64_t start, uint64_t end) { file_->leave_out(start, end); });
  file_->append(bytes);
}

void Spool::release_pages(std::string_view stretch) const {
  if (file_) file_->release_pages(stretch);
}

}  // namespace wheelgate
