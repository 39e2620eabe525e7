// The process itself, and its threads.

#include <pthread.h>
#include <sys/resource.h>
#include <thread>

#include "platform/posix.h"

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace wheelgate {

void prepare_process(int crash_status) {
  std::signal(SIGXFSZ, SIG_IGN);
  static const int status = crash_status;
  struct sigaction action{};
  action.sa_handler = [](int /*number*/) { end_after_crash(status); };
#ifndef WHEELGATE_SANITIZED
  for (const int number : crash_signals) sigaction(number, &action, nullptr);
#endif
#ifdef __GLIBC__
  // glibc reserves 64 MiB of addresses for each thread's heap, which a limit on them would count.
  if (rlimit addresses{}; getrlimit(RLIMIT_AS, &addresses) == 0 && addresses.rlim_cur != RLIM_INFINITY)
    mallopt(M_ARENA_MAX, 2);
#endif
}

unsigned usable_cores() {
#ifdef __linux__
  if (cpu_set_t cores; sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
#endif
  return std::max(std::thread::hardware_concurrency(), 1U);
}

Thread::Thread(std::function<void()> work) : work_(std::move(work)), handle_(std::make_shared<pthread_t>()) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, thread_stack_size);
  const auto start = [](void* thread) noexcept -> void* {
    static_cast<Thread*>(thread)->work_();
    return nullptr;
  };
  const int code = pthread_create(static_cast<pthread_t*>(handle_.get()), &attributes, start, this);
  pthread_attr_destroy(&attributes);
  if (code != 0) fail_with_code(code, "cannot start a thread");
}

Thread::~Thread() { pthread_join(*static_cast<pthread_t*>(handle_.get()), nullptr); }

}  // namespace wheelgate
