#include "base/parallel.h"

#include <atomic>
#include <latch>
#include <set>

#include <doctest/doctest.h>

#include <thread>
#include "base/error.h"

using namespace wheelgate;

TEST_CASE("nested work uses no more threads than the pool has") {
  for (const unsigned size : {1, 3}) {
    const ThreadPool pool(size);
    std::mutex mutex;
    std::multiset<std::thread::id> calls;
    const auto note = [&] {
      const std::scoped_lock lock(mutex);
      calls.insert(std::this_thread::get_id());
    };
    std::latch all_started(size);
    parallel_for(8, [&](size_t outer) {
      if (outer < size) all_started.arrive_and_wait();
      parallel_for(8, [&](size_t /*inner*/) { Task(note).wait(); });
      note();
    });
    CHECK(calls.size() == 8 * 9);
    CHECK(std::set(calls.begin(), calls.end()).size() == size);
  }
}

TEST_CASE("pools that run at the same time keep their own limits") {
  std::latch all_started(4);
  const auto sum_of_limits = [&](uint64_t terms) {
    const Limits limits{{{Limit::terms, terms}}};
    const LimitScope scope(limits);
    const ThreadPool pool(2);
    std::atomic<uint64_t> sum = 0;
    parallel_for(2, [&](size_t /*index*/) {
      all_started.arrive_and_wait();
      sum += value_of(Limit::terms);
    });
    return sum.load();
  };
  std::jthread other([&] { CHECK(sum_of_limits(5) == 10); });
  CHECK(sum_of_limits(7) == 14);
}

TEST_CASE("the failure of the lowest index is thrown") {
  const ThreadPool pool(4);
  std::latch all_started(4);
  const auto work = [&](size_t index) {
    all_started.arrive_and_wait();
    if (index > 0) malformed("{}", index);
  };
  CHECK_THROWS_WITH(parallel_for(4, work), "1");
}

TEST_CASE("a task that no thread has started is cancelled, and one that is awaited throws") {
  const ThreadPool pool(1);
  bool has_run = false;
  {
    const Task dropped([&] { has_run = true; });
  }
  CHECK_THROWS_WITH(Task([] { malformed("late"); }).wait(), "late");
  CHECK_FALSE(has_run);
}
