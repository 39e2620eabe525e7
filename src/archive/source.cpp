#include "archive/source.h"

#include <algorithm>
#include <cerrno>
#include <system_error>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"

namespace wheelgate {
namespace {

// The time of the last change is one that no writer can set back.
std::array<int64_t, 5> version_of(const struct stat& status) {
  return {static_cast<int64_t>(status.st_dev), static_cast<int64_t>(status.st_ino), status.st_size,
          status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
}

}  // namespace

std::string read_range(const Source& source, uint64_t offset, uint64_t length) {
  if (offset >= source.size()) return "";
  std::string bytes(std::min(length, source.size() - offset), '\0');
  if (!bytes.empty()) source.read(offset, bytes);
  return bytes;
}

// O_NONBLOCK, or opening a FIFO would wait for a writer.
FileSource::FileSource(const std::string& path) : descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  measure();
}

FileSource::FileSource(int descriptor) : descriptor_(fcntl(descriptor, F_DUPFD_CLOEXEC, 0)) { measure(); }

FileSource::~FileSource() { close(descriptor_); }

void FileSource::measure() {
  if (descriptor_ < 0) fail(ErrorKind::io, "cannot be opened: {}", std::generic_category().message(errno));
  struct stat status{};
  if (fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) {
    close(descriptor_);
    fail(ErrorKind::io, "is a pipe or a device, not a regular file; save the package to a file first");
  }
  size_ = status.st_size;
  version_ = version_of(status);
}

void FileSource::expect_unchanged(const std::string& path) const {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || version_of(status) != version_) {
    fail(ErrorKind::io, "was changed while it was being read");
  }
}

void FileSource::read(uint64_t offset, std::span<char> buffer) const {
  while (!buffer.empty()) {
    const ssize_t count = pread(descriptor_, buffer.data(), buffer.size(), static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail(ErrorKind::io, "cannot be read: {}", std::generic_category().message(errno));
    if (count == 0) fail(ErrorKind::io, "became shorter while it was being read");
    offset += count;
    buffer = buffer.subspan(count);
  }
}

}  // namespace wheelgate
