#include "base/parallel.h"

#include <algorithm>
#include <atomic>
#include <list>
#include <utility>
#include "base/effort.h"
#include "platform/host.h"

namespace wheelgate {
namespace {

thread_local ThreadPool* current_pool = nullptr;

}  // namespace

ThreadPool::ThreadPool(unsigned size) : size_(size), outer_(std::exchange(current_pool, this)) {}

ThreadPool::~ThreadPool() {
  current_pool = outer_;
  const std::scoped_lock lock(mutex_);
  is_stopping_ = true;
  for_idle_.notify_all();
}

unsigned ThreadPool::current_size() { return current_pool != nullptr ? std::max(current_pool->size_, 1U) : 1; }

void ThreadPool::serve() {
  current_pool = this;
  const LimitScope scope(limits_);
  for (std::unique_lock lock(mutex_); !is_stopping_;) {
    ++idle_;
    for_idle_.wait(lock, [this] { return is_stopping_ || !queue_.empty(); });
    --idle_;
    if (!queue_.empty()) run(queue_.begin(), lock);
  }
}

void ThreadPool::run(Queue::iterator queued, std::unique_lock<std::mutex>& lock) {
  Task& task = *queue_.extract(queued).mapped();
  lock.unlock();
  try {
    // A thread that waits takes on the tasks of other packages, which must not spend its own steps.
    without_effort(task.work_);
  } catch (...) {
    task.failure_ = std::current_exception();
  }
  lock.lock();
  task.is_done_ = true;
  for_waiting_.notify_all();
}

Task::Task(std::function<void()> work) : work_(std::move(work)), pool_(current_pool) {
  if (pool_ == nullptr) return;
  const std::scoped_lock lock(pool_->mutex_);
  pool_->queue_[number_ = pool_->created_++] = this;
  pool_->for_idle_.notify_one();
  pool_->for_waiting_.notify_all();
  if (pool_->queue_.size() <= pool_->idle_ || pool_->threads_.size() + 1 >= pool_->size_) return;
  try {
    pool_->threads_.emplace_back([pool = pool_] { pool->serve(); });
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the threads that exist will do the work
  }
}

Task::~Task() {
  if (pool_ == nullptr) return;
  std::unique_lock lock(pool_->mutex_);
  if (pool_->queue_.erase(number_) == 0) help_until_done(lock);
}

void Task::wait() {
  if (pool_ == nullptr) return work_();
  std::unique_lock lock(pool_->mutex_);
  help_until_done(lock);
  if (failure_) std::rethrow_exception(failure_);
}

// A waiting thread takes only this task or later ones. An earlier one may be an outer loop, such as the one over all
// packages, and this task's owner would then be held up until that loop ends.
void Task::help_until_done(std::unique_lock<std::mutex>& lock) {
  while (!is_done_) {
    const auto next = pool_->queue_.lower_bound(number_);
    next != pool_->queue_.end() ? pool_->run(next, lock) : pool_->for_waiting_.wait(lock);
  }
}

void parallel_for(size_t count, const std::function<void(size_t)>& work) {
  std::atomic<size_t> next = 0;
  std::mutex mutex;
  size_t failed_at = count;
  std::exception_ptr failure;
  const auto run = [&] {
    for (size_t index = next++; index < count; index = next++) {
      try {
        work(index);
      } catch (...) {
        next = count;
        const std::scoped_lock lock(mutex);
        if (index < failed_at) failure = std::current_exception();
        failed_at = std::min(failed_at, index);
      }
    }
  };
  std::list<Task> helpers;
  while (helpers.size() + 1 < std::min<size_t>(ThreadPool::current_size(), count)) helpers.emplace_back(run);
  run();
  // Those that have not started are cancelled first.
  while (!helpers.empty()) helpers.pop_back();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace wheelgate
