// Scratch files and input files.

#include <cstdlib>

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "platform/posix.h"

namespace wheelgate {
namespace {

// No writer can set back the time of the last status change.
std::array<int64_t, 5> version_of(const struct stat& status) {
#ifdef __APPLE__
  const timespec changed = status.st_ctimespec;
#else
  const timespec changed = status.st_ctim;
#endif
  return {static_cast<int64_t>(status.st_dev), static_cast<int64_t>(status.st_ino), status.st_size, changed.tv_sec,
          changed.tv_nsec};
}

}  // namespace

std::string temporary_folder() { return "/tmp"; }

ScratchFile::ScratchFile() {
#ifdef O_TMPFILE
  handle_ = open(scratch_folder().c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
  if (handle_ >= 0) return;
#endif
  std::string name = scratch_folder() + "/wheelgate-XXXXXX";
  handle_ = mkostemp(name.data(), O_CLOEXEC);
  if (handle_ < 0) fail_on_scratch(errno, "create");
  unlink(name.c_str());
}

ScratchFile::~ScratchFile() {
  if (mapping_ != nullptr) munmap(mapping_, size_);
  close(handle_);
}

void ScratchFile::append(std::string_view bytes) {
  if (lseek(handle_, static_cast<off_t>(size_), SEEK_SET) < 0) fail_on_scratch(errno, "write");
  if (const int code = write_all(handle_, bytes)) fail_on_scratch(code, "write");
  size_ += bytes.size();
}

std::string_view ScratchFile::map() {
  if (mapping_ == nullptr && size_ > 0) {
    if (ftruncate(handle_, static_cast<off_t>(size_)) != 0) fail_on_scratch(errno, "write");
    void* mapping = mmap(nullptr, size_, PROT_READ, MAP_SHARED, handle_, 0);
    if (mapping == MAP_FAILED) fail_on_scratch(errno, "map");
    mapping_ = mapping;
  }
  return {static_cast<const char*>(mapping_), size_};
}

void ScratchFile::release_pages() const {
  if (mapping_ != nullptr) madvise(mapping_, size_, MADV_DONTNEED);
}

// Without O_NONBLOCK, opening a FIFO would wait for a writer.
InputFile::InputFile(const std::string& path) : InputFile(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {}

InputFile::InputFile(const ScratchFile& file) : InputFile(fcntl(file.handle_, F_DUPFD_CLOEXEC, 0)) {}

InputFile::InputFile(int handle) : handle_(handle) {
  if (handle_ < 0) fail_with_code(errno, "cannot be opened");
  struct stat status{};
  if (fstat(handle_, &status) != 0 || !S_ISREG(status.st_mode)) {
    close(handle_);
    refuse_special_file();
  }
  size_ = status.st_size;
  version_ = version_of(status);
}

InputFile::~InputFile() {
  if (mapping_ != nullptr) munmap(mapping_, size_);
  close(handle_);
}

std::string_view InputFile::map() {
  if (mapping_ == nullptr && size_ > 0) {
    void* mapping = mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, handle_, 0);
    if (mapping == MAP_FAILED) fail_with_code(errno, "cannot be mapped");
    mapping_ = mapping;
  }
  return {static_cast<const char*>(mapping_), size_};
}

void InputFile::release_pages() const {
  if (mapping_ != nullptr) madvise(mapping_, size_, MADV_DONTNEED);
}

void InputFile::read(uint64_t offset, std::span<char> buffer) const {
  while (!buffer.empty()) {
    const ssize_t count = pread(handle_, buffer.data(), buffer.size(), static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail_with_code(errno, "cannot be read");
    if (count == 0) throw Error(ErrorKind::io, "became shorter while it was being read");
    offset += count;
    buffer = buffer.subspan(count);
  }
}

void InputFile::expect_unchanged(const std::string& path) const {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || version_of(status) != version_) {
    throw Error(ErrorKind::io, "was changed while it was being read");
  }
}

}  // namespace wheelgate
