#pragma once

#include <chrono>
#include <cstdint>
#include <mutex>

namespace wheelgate {

// A bar on standard error, if that is a terminal and the scan takes long enough to wonder. It leaves no trace.
class Progress {
 public:
  explicit Progress(uint64_t total);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  // Safe to call from several threads.
  void advance(uint64_t bytes);

 private:
  std::mutex mutex_;
  bool is_terminal_;
  bool is_drawn_ = false;
  uint64_t total_ = 0;
  uint64_t done_ = 0;
  std::chrono::steady_clock::time_point next_draw_;
};

}  // namespace wheelgate
