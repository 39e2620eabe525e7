#include "base/scratch.h"

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <system_error>

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/error.h"
#include "base/files.h"

namespace wheelgate {
namespace {

constexpr uint64_t smallest_hole = 32 << 10;
// Each hole takes two of the 65,530 mappings that Linux allows a process by default.
constexpr size_t most_holes = 16'000;
std::atomic<size_t> holes_in_process = 0;

uint64_t page_size() { return sysconf(_SC_PAGESIZE); }

}  // namespace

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
  holes_in_process -= holes_.size();
}

void ScratchFile::append(std::string_view bytes) {
  while (next_hole_ < holes_.size() && size_ + bytes.size() > holes_[next_hole_].start) {
    const Hole& hole = holes_[next_hole_];
    const std::string_view before = bytes.substr(0, hole.start - std::min(size_, hole.start));
    write_at_end(before);
    const std::string_view inside = bytes.substr(before.size(), hole.end - size_);
    size_ += inside.size();
    bytes.remove_prefix(before.size() + inside.size());
    if (size_ < hole.end) return;
    if (lseek(descriptor_, static_cast<off_t>(size_), SEEK_SET) < 0) fail_to("write");
    ++next_hole_;
  }
  write_at_end(bytes);
}

void ScratchFile::write_at_end(std::string_view bytes) {
  if (const int code = write_all(descriptor_, bytes)) {
    errno = code;
    fail_to("write");
  }
  size_ += bytes.size();
}

std::string_view ScratchFile::map() {
  if (mapping_ == nullptr && size_ > 0) {
    void* mapping = mmap(nullptr, size_, PROT_READ, MAP_SHARED, descriptor_, 0);
    if (mapping == MAP_FAILED) fail_to("map");
    mapping_ = mapping;
    cover_holes();
  }
  return {at(0), size_};
}

void ScratchFile::release_pages(std::string_view stretch) const {
  if (mapping_ == nullptr) return;
  // A hole's pages stay, as they are the record of its reads.
  constexpr uint64_t large_part = 4 << 20;
  for (size_t i = 0; i <= holes_.size(); ++i) {
    const uint64_t start = i == 0 ? 0 : holes_[i - 1].end;
    const uint64_t end = i == holes_.size() ? size_ : holes_[i].start;
    if (start >= end) continue;
    const bool overlaps = !stretch.empty() && at(start) < stretch.end() && stretch.begin() < at(end);
    if (holes_.empty() || overlaps || end - start >= large_part) madvise(at(start), end - start, MADV_DONTNEED);
  }
}

void ScratchFile::leave_out(uint64_t start, uint64_t end) {
  const Hole hole{(start + page_size() - 1) / page_size() * page_size(), end / page_size() * page_size()};
  if (hole.end < hole.start + smallest_hole || holes_in_process >= most_holes) return;
  holes_.push_back(hole);
  ++holes_in_process;
}

// A page of anonymous memory becomes resident when it is read, and in no other way: there is no read-ahead.
void ScratchFile::cover_holes() {
  for (Hole& hole : holes_) {
    hole = {std::min(hole.start, size_), std::min(hole.end, size_)};
    if (hole.start == hole.end) continue;
    const int flags = MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    if (mmap(at(hole.start), hole.end - hole.start, PROT_READ, flags, -1, 0) == MAP_FAILED) fail_to("map");
  }
}

bool ScratchFile::was_hole_read() const {
  std::vector<unsigned char> pages;
  return mapping_ != nullptr && std::ranges::any_of(holes_, [&](const Hole& hole) {
           pages.resize((hole.end - hole.start + page_size() - 1) / page_size());
           if (pages.empty()) return false;
           return mincore(at(hole.start), hole.end - hole.start, pages.data()) != 0 ||
                  std::ranges::any_of(pages, [](unsigned char page) { return (page & 1) != 0; });
         });
}

void ScratchFile::fail_to(std::string_view action) const {
  fail(ErrorKind::io, "cannot {} a scratch file in {}: {}; set TMPDIR to a folder with room for the largest member",
       action, folder_, std::generic_category().message(errno));
}

}  // namespace wheelgate
