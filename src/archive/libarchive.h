#pragma once

#include <exception>
#include <memory>
#include <string>

#include <archive.h>

#include "archive/stream.h"

namespace wheelgate {

// A libarchive handle that reads from Chunks. Exceptions cannot pass through C, so one from the stream is held back.
class LibArchive {
 public:
  explicit LibArchive(Chunks input) : input_(std::move(input)) {}

  archive* get() const { return handle_.get(); }
  int open() { return archive_read_open(get(), this, nullptr, supply, nullptr); }

  // Why the last call failed. Throws what the stream threw, if that is why.
  std::string cause() const {
    if (failure_) std::rethrow_exception(failure_);
    const char* message = archive_error_string(get());
    return message != nullptr ? message : "no cause given";
  }

  // Reads the stream to its end, where a codec has its checksum.
  void drain() {
    if (failure_) std::rethrow_exception(failure_);
    while (!input_().empty()) {
    }
  }

 private:
  static la_ssize_t supply(archive* /*handle*/, void* data, const void** bytes) {
    auto& self = *static_cast<LibArchive*>(data);
    try {
      const std::string_view chunk = self.input_();
      *bytes = chunk.data();
      return std::ssize(chunk);
    } catch (...) {
      self.failure_ = std::current_exception();
      return ARCHIVE_FATAL;
    }
  }

  Chunks input_;
  std::exception_ptr failure_;
  std::unique_ptr<archive, int (*)(archive*)> handle_{archive_read_new(), archive_read_free};
};

}  // namespace wheelgate
