#include "archive/stream.h"

#include <algorithm>
#include <array>
#include <condition_variable>
#include <exception>
#include <memory>
#include <mutex>
#include <thread>

#include "base/containment.h"

namespace wheelgate {
namespace {

// Small enough to stay in a core's cache between inflating and hashing.
constexpr size_t chunk_size = 256 << 10;

// A ring of buffers that one thread fills and another empties.
class ReadAhead {
 public:
  explicit ReadAhead(Reader reader)
      : reader_(std::move(reader)), thread_([this, subject = current_subject()] { produce(subject); }) {}

  ~ReadAhead() {
    const std::scoped_lock lock(mutex_);
    is_abandoned_ = true;
    changed_.notify_one();
  }

  std::string_view next() {
    std::unique_lock lock(mutex_);
    released_ = taken_;
    changed_.notify_one();
    changed_.wait(lock, [this] { return taken_ < filled_ || is_finished_; });
    if (taken_ == filled_ && failure_) std::rethrow_exception(failure_);
    if (taken_ == filled_) return {};
    const size_t slot = taken_++ % slots;
    return {buffer(slot).data(), sizes_[slot]};
  }

 private:
  static constexpr size_t slots = 8;
  static constexpr size_t slot_size = 4 * chunk_size;

  std::span<char> buffer(size_t slot) { return {memory_.get() + slot * slot_size, slot_size}; }

  void produce(Subject subject) {
    try {
      const Contained contained(subject);
      while (fill_slot()) {
      }
    } catch (...) {
      failure_ = std::current_exception();
    }
    const std::scoped_lock lock(mutex_);
    is_finished_ = true;
    changed_.notify_one();
  }

  bool fill_slot() {
    const size_t size = reader_(buffer(filled_ % slots));
    if (size == 0) return false;
    std::unique_lock lock(mutex_);
    sizes_[filled_++ % slots] = size;
    changed_.notify_one();
    changed_.wait(lock, [this] { return filled_ - released_ < slots || is_abandoned_; });
    return !is_abandoned_;
  }

  Reader reader_;
  std::unique_ptr<char[]> memory_ = std::make_unique_for_overwrite<char[]>(slots * slot_size);
  std::array<size_t, slots> sizes_{};
  std::mutex mutex_;
  std::condition_variable changed_;
  size_t filled_ = 0;
  size_t taken_ = 0;
  size_t released_ = 0;
  bool is_finished_ = false;
  bool is_abandoned_ = false;
  std::exception_ptr failure_;
  std::jthread thread_;  // last, so that it starts after the rest and is joined before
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
  return [ring = std::make_unique<ReadAhead>(std::move(reader))] { return ring->next(); };
}

}  // namespace wheelgate
