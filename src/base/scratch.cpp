#include "base/scratch.h"

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/error.h"

namespace wheelgate {

ScratchFile::ScratchFile() {
  const char* chosen = std::getenv("TMPDIR");
  folder_ = chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
#ifdef O_TMPFILE
  descriptor_ = open(folder_.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
  if (descriptor_ >= 0) return;
#endif
  std::string name = folder_ + "/wheelgate-XXXXXX";
  descriptor_ = mkostemp(name.data(), O_CLOEXEC);
  if (descriptor_ < 0) fail_to("create");
  unlink(name.c_str());
}

ScratchFile::~ScratchFile() {
  if (mapping_ != nullptr) munmap(mapping_, size_);
  close(descriptor_);
}

void ScratchFile::append(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) fail_to("write");
    size_ += written;
    bytes.remove_prefix(written);
  }
}

std::string_view ScratchFile::map() {
  if (mapping_ == nullptr && size_ > 0) {
    void* mapping = mmap(nullptr, size_, PROT_READ, MAP_SHARED, descriptor_, 0);
    if (mapping == MAP_FAILED) fail_to("map");
    mapping_ = mapping;
  }
  return {static_cast<const char*>(mapping_), size_};
}

void ScratchFile::release_pages() const {
  if (mapping_ != nullptr) madvise(mapping_, size_, MADV_DONTNEED);
}

void ScratchFile::fail_to(std::string_view action) const {
  fail(ErrorKind::io, "cannot {} a scratch file in {}: {}; set TMPDIR to a folder with room for the largest member",
       action, folder_, std::generic_category().message(errno));
}

}  // namespace wheelgate
