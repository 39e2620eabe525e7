#pragma once

// All threads come from one pool, so that the number of jobs caps them however deeply parallel work is nested.

#include <condition_variable>
#include <cstdint>
#include <exception>
#include <functional>
#include <map>
#include <mutex>

#include <list>
#include "base/limits.h"

namespace wheelgate {

class Thread;

// While it lives, the tasks that this thread starts, and those that they start, share `size` threads. This thread is
// one of them, and the others are started when there is work for them, under this thread's limits.
class ThreadPool {
 public:
  explicit ThreadPool(unsigned size);
  ~ThreadPool();

  // The size of the pool that this thread belongs to, or 1 outside any pool.
  static unsigned current_size();

 private:
  friend class Task;
  using Queue = std::map<uint64_t, class Task*>;  // by the order of their creation
  void serve();
  void run(Queue::iterator queued, std::unique_lock<std::mutex>& lock);

  unsigned size_;
  ThreadPool* outer_;
  const Limits& limits_ = current_limits();
  std::mutex mutex_;
  std::condition_variable for_idle_;
  std::condition_variable for_waiting_;
  Queue queue_;
  uint64_t created_ = 0;
  size_t idle_ = 0;
  bool is_stopping_ = false;
  std::list<Thread> threads_;  // last, so that they are joined first
};

// Work that a free thread of the pool may do ahead of time. If none is free, `wait` does it.
class Task {
 public:
  explicit Task(std::function<void()> work);
  // Cancels the work if it has not started, and waits for it otherwise.
  ~Task();

  // Throws what the work threw. Call it at most once.
  void wait();

 private:
  friend class ThreadPool;
  void help_until_done(std::unique_lock<std::mutex>& lock);

  std::function<void()> work_;
  ThreadPool* pool_;
  uint64_t number_ = 0;
  bool is_done_ = false;
  std::exception_ptr failure_;
};

// Calls `work` for 0 to `count` - 1, starting them in that order on the caller's thread and on any that are free.
// After a failure no more are started, and what the lowest index threw is thrown, as it would be with one thread.
void parallel_for(size_t count, const std::function<void(size_t)>& work);

}  // namespace wheelgate
