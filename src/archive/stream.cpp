#include "archive/stream.h"

#include <algorithm>
#include <memory>
#include <optional>

#include "base/parallel.h"

namespace wheelgate {
namespace {

// Small enough to stay in a core's cache between inflating and hashing.
constexpr size_t chunk_size = 256 << 10;

// Two buffers: a task fills one while the caller reads the other.
class ReadAhead {
 public:
  explicit ReadAhead(Reader reader) : reader_(std::move(reader)) { start_filling(); }

  std::string_view next() {
    if (!task_) return {};
    task_->wait();
    task_.reset();
    const std::string_view chunk = filled_;
    if (!chunk.empty()) start_filling();
    return chunk;
  }

 private:
  // Large enough that the time for handing a buffer to another thread does not count.
  static constexpr size_t buffer_size = 2 << 20;

  void start_filling() {
    char* const buffer = memory_.get() + turn_++ % 2 * buffer_size;
    task_.emplace([this, buffer, caller = std::this_thread::get_id()] {
      filled_ = {buffer, reader_({buffer, std::this_thread::get_id() == caller ? chunk_size : buffer_size})};
    });
  }

  Reader reader_;
  std::unique_ptr<char[]> memory_ = std::make_unique_for_overwrite<char[]>(2 * buffer_size);
  size_t turn_ = 0;
  std::string_view filled_;
  std::optional<Task> task_;  // last, so that it ends before what it uses
};

}  // namespace

Reader range_reader(const Source& source, uint64_t offset, uint64_t length) {
  return [&source, offset, length](std::span<char> buffer) mutable {
    const size_t count = std::min<uint64_t>(buffer.size(), length);
    if (count > 0) source.read(offset, buffer.first(count));
    offset += count;
    length -= count;
    return count;
  };
}

Chunks chunks_of(Reader reader, uint64_t expected_size) {
  const size_t size = std::clamp<uint64_t>(expected_size, 4096, chunk_size);
  return [reader = std::move(reader), size, buffer = std::make_unique_for_overwrite<char[]>(size)] mutable {
    return std::string_view(buffer.get(), reader({buffer.get(), size}));
  };
}

Chunks chunks_read_ahead(Reader reader) {
  if (ThreadPool::current_size() == 1) return chunks_of(std::move(reader));
  return [buffers = std::make_unique<ReadAhead>(std::move(reader))] { return buffers->next(); };
}

}  // namespace wheelgate
