// Child processes: other programs, and workers.

#include <algorithm>
#include <csignal>
#include <cstring>
#include <mutex>
#include <utility>

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "platform/posix.h"

#ifdef __APPLE__
#include <crt_externs.h>
#include <pthread.h>
#define environ (*_NSGetEnviron())
#else
#include <sys/prctl.h>
#endif

namespace wheelgate {
namespace {

// A child process, and a pipe from it. A child that has not been waited for ends with this object.
struct Child {
  Child() {
    if (pipe(ends.data()) != 0) fail_with_code(errno, "cannot make a pipe");
    for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
  }
  Child(Child&&) = delete;
  ~Child() {
    if (id > 0 && kill(id, SIGKILL) == 0) wait();
    for (const int end : ends) {
      if (end >= 0) close(end);
    }
  }

  // Returns fewer than `count` bytes only if the child has closed the pipe.
  std::string read(size_t count) {
    if (ends[1] >= 0) close(std::exchange(ends[1], -1));
    std::string bytes(count, '\0');
    for (size_t filled = 0; filled < bytes.size();) {
      const ssize_t got = ::read(ends[0], &bytes[filled], count - filled);
      if (got > 0) filled += got;
      if (got == 0 || (got < 0 && errno != EINTR)) bytes.resize(filled);
    }
    return bytes;
  }

  int wait() {
    int status = 0;
    while (waitpid(id, &status, 0) < 0 && errno == EINTR) {
    }
    id = 0;
    return status;
  }

  pid_t id = 0;
  std::array<int, 2> ends{};
};

// Each message follows its length. This length stands for the end of the work.
constexpr uint64_t end_of_work = UINT64_MAX;

// An exception must not unwind into the parent's frames, of which the worker has a copy.
[[noreturn]] void be_worker(const std::function<void(const MessageSink&)>& work, int pipe) noexcept {
#ifdef __linux__
  // Elsewhere a worker whose parent has gone ends at its next message.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
#endif
  for (const int number : crash_signals) std::signal(number, SIG_DFL);
  std::mutex mutex;
  const auto write_frame = [&](uint64_t length, std::string_view message) {
    const std::scoped_lock lock(mutex);
    if (write_all(pipe, {reinterpret_cast<char*>(&length), sizeof length}) != 0 || write_all(pipe, message) != 0)
      _exit(1);
  };
  work([&](std::string_view message) { write_frame(message.size(), message); });
  write_frame(end_of_work, "");
  _exit(0);
}

}  // namespace

std::optional<std::string> output_of(std::vector<std::string> words, std::vector<std::string> settings) {
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  std::vector<char*> environment(settings.size());
  std::ranges::transform(settings, environment.begin(), [](std::string& setting) { return setting.data(); });
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const auto replaces = [&](const std::string& setting) {
      return std::string_view(*entry).starts_with(setting.substr(0, setting.find('=') + 1));
    };
    if (std::ranges::none_of(settings, replaces)) environment.push_back(*entry);
  }
  environment.push_back(nullptr);

  Child child;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, child.ends[1], STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  const int error = posix_spawnp(&child.id, arguments[0], &actions, nullptr, arguments.data(), environment.data());
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return std::nullopt;
  std::string output;
  for (std::string part; !(part = child.read(64 << 10)).empty();) output += part;
  return child.wait() == 0 ? std::optional(output) : std::nullopt;
}

std::optional<std::string> run_in_worker(const std::function<void(const MessageSink& send)>& work,
                                         const MessageSink& receive) {
#ifdef WHEELGATE_SANITIZED
  // A sanitizer reports a crash itself, and looks for leaks only in a process that ends normally.
  return run_without_worker(work, receive);
#elifdef __APPLE__
  // The system's name lookup, which has then been used, does not survive in a copy.
  if (pthread_is_threaded_np() != 0) return run_without_worker(work, receive);
#endif
  Child child;
  child.id = fork();
  if (child.id < 0) fail_with_code(errno, "cannot start a worker process");
  if (child.id == 0) {
    close(child.ends[0]);
    be_worker(work, child.ends[1]);
  }
  uint64_t length = 0;
  while (child.read(sizeof length).copy(reinterpret_cast<char*>(&length), sizeof length) == sizeof length) {
    if (length == end_of_work) break;
    if (const std::string message = child.read(length); message.size() == length) receive(message);
  }
  const int status = child.wait();
  if (length == end_of_work) return std::nullopt;
  return WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "it exited early";
}

}  // namespace wheelgate
