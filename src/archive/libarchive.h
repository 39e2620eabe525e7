#pragma once

#include <algorithm>
#include <exception>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include <archive.h>

#include "archive/stream.h"
#include "base/error.h"
#include "base/limits.h"

namespace wheelgate {

// A libarchive handle that reads from Chunks. Exceptions cannot pass through C, so one from the stream is held back.
class LibArchive {
 public:
  explicit LibArchive(Chunks input) : input_(std::move(input)) {}

  archive* get() const { return handle_.get(); }
  int open() { return archive_read_open(get(), this, nullptr, supply, nullptr); }
  // How much of the input libarchive has taken.
  uint64_t position() const { return archive_filter_count(get()) > 0 ? archive_filter_bytes(get(), -1) : 0; }

  // Why the last call failed. Throws what the stream threw, if that is why.
  std::string cause() const {
    if (failure_) std::rethrow_exception(failure_);
    const char* message = archive_error_string(get());
    return message != nullptr ? message : "no cause given";
  }

  // libarchive passes over some of its input in silence. These show what it takes between the two calls.
  void start_recording() { recorded_up_to_ = position(); }
  std::string stop_recording() {
    record(position());
    recorded_up_to_.reset();
    return std::exchange(recording_, {});
  }

  // Reads the stream to its end, where a codec has its checksum. Anything but zeros would pass unread, so is an Error.
  void expect_end_of(std::string_view what) {
    if (failure_) std::rethrow_exception(failure_);
    const uint64_t end = position();
    std::string_view rest = chunk_.substr(std::max(end, chunk_offset_) - chunk_offset_);
    do {
      if (rest.find_first_not_of('\0') != std::string_view::npos) malformed("bytes follow the {}", what);
      enforce(Limit::header_size, chunk_offset_ + chunk_.size() - end, "the padding at the archive's end");
    } while (!(rest = next_chunk()).empty());
  }

 private:
  std::string_view next_chunk() {
    chunk_offset_ += std::exchange(chunk_, {}).size();
    return chunk_ = input_();
  }

  void record(uint64_t end) {
    if (!recorded_up_to_) return;
    const uint64_t start = std::max(*recorded_up_to_, chunk_offset_);
    if (end > start) recording_ += chunk_.substr(start - chunk_offset_, end - start);
    recorded_up_to_ = end;
    enforce(Limit::header_size, recording_.size(), "the size of an entry's headers");
  }

  static la_ssize_t supply(archive* /*handle*/, void* data, const void** bytes) {
    auto& self = *static_cast<LibArchive*>(data);
    try {
      self.record(self.chunk_offset_ + self.chunk_.size());
      *bytes = self.next_chunk().data();
      return std::ssize(self.chunk_);
    } catch (...) {
      self.failure_ = std::current_exception();
      return ARCHIVE_FATAL;
    }
  }

  Chunks input_;
  std::string_view chunk_;
  uint64_t chunk_offset_ = 0;
  std::optional<uint64_t> recorded_up_to_;
  std::string recording_;
  std::exception_ptr failure_;
  std::unique_ptr<archive, int (*)(archive*)> handle_{archive_read_new(), archive_read_free};
};

}  // namespace wheelgate
