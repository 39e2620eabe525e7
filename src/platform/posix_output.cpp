// Output files and the standard streams.

#include <charconv>
#include <csignal>
#include <cstdio>
#include <filesystem>

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "platform/posix.h"

namespace wheelgate {
namespace {

namespace fs = std::filesystem;

int descriptor_of(StandardStream stream) { return stream == StandardStream::output ? STDOUT_FILENO : STDERR_FILENO; }

// The open descriptor that `path` stands for. Opened again, it would have an offset of its own, or be refused.
std::optional<int> descriptor_at(const std::string& path) {
  if (path == "/dev/stdin") return STDIN_FILENO;
  if (const size_t slash = path.rfind('/');
      path.substr(0, slash) == "/dev/fd" || path.substr(0, slash) == "/proc/self/fd") {
    int number = 0;
    const auto [end, error] = std::from_chars(&path[slash + 1], path.data() + path.size(), number);
    return error == std::errc() && *end == '\0' ? std::optional(number) : std::nullopt;
  }
  struct stat named{};
  if (stat(path.c_str(), &named) != 0) return std::nullopt;
  for (const int descriptor : {STDOUT_FILENO, STDERR_FILENO}) {
    struct stat open{};
    if (fstat(descriptor, &open) == 0 && open.st_dev == named.st_dev && open.st_ino == named.st_ino) return descriptor;
  }
  return std::nullopt;
}

// Follows all links, also one whose target does not exist yet.
fs::path target_of(const std::string& path) {
  std::error_code error;
  fs::path target = fs::weakly_canonical(fs::absolute(path, error), error);
  std::error_code absent;
  for (int links = 0; !error && fs::is_symlink(target, absent); ++links) {
    if (links == 40) fail_to_write(path, ELOOP);
    target = fs::weakly_canonical(target.parent_path() / fs::read_symlink(target, error), error);
  }
  if (error) fail_to_write(path, error.value());
  return target;
}

// While it lives, a signal cannot end the program with a file half written. No other thread runs at that time.
class BlockedSignals {
 public:
  BlockedSignals() {
    sigset_t blocked;
    sigemptyset(&blocked);
    for (const int number : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU}) sigaddset(&blocked, number);
    pthread_sigmask(SIG_BLOCK, &blocked, &before_);
  }
  BlockedSignals(BlockedSignals&&) = delete;
  ~BlockedSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

// Returns errno, or 0. Some file systems report a full disk only on closing.
int close_after(int descriptor, int code) { return close(descriptor) != 0 && code == 0 ? errno : code; }

int fill_and_close(int descriptor, const Fill& fill) {
  if (descriptor < 0) return errno;
  return close_after(descriptor, fill([&](std::string_view piece) { return write_all(descriptor, piece); }));
}

// A file that is mounted on its own, as into a container, may be writable in a folder that is not.
bool is_writable_alone(const fs::path& file) {
  return access((file.parent_path() / "").c_str(), W_OK) != 0 && access(file.c_str(), W_OK) == 0;
}

}  // namespace

int append_to_file(const std::string& path, std::string_view content) {
  if (const std::optional<int> descriptor = descriptor_at(path)) return write_all(*descriptor, content);
  const int descriptor = open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NOCTTY, 0666);
  if (descriptor < 0) return errno;
  struct stat before{};
  if (fstat(descriptor, &before) != 0 || !S_ISREG(before.st_mode)) {
    return close_after(descriptor, write_all(descriptor, content));
  }
  const BlockedSignals blocked;
  const int code = write_all(descriptor, content);
  if (code != 0) std::ignore = ftruncate(descriptor, before.st_size);
  return close_after(descriptor, code);
}

int replace_file(const std::string& path, const Fill& fill) {
  const fs::path target = target_of(path);
  const BlockedSignals blocked;
  const auto overwrite = [&] { return fill_and_close(open(target.c_str(), O_WRONLY | O_TRUNC | O_CLOEXEC), fill); };
  if (is_writable_alone(target)) return overwrite();
  std::string temporary;
  int descriptor = -1;
  // Containers that share a folder may have the same process id.
  for (int serial = 0; descriptor < 0; ++serial) {
    temporary =
        target.parent_path() / (".wheelgate-" + std::to_string(getpid()) + "-" + std::to_string(serial) + ".tmp");
    descriptor = open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0 && errno != EEXIST) return errno;
  }
  if (struct stat old{}; stat(target.c_str(), &old) == 0) fchmod(descriptor, old.st_mode);
  int code = fill_and_close(descriptor, fill);
  if (code == 0 && std::rename(temporary.c_str(), target.c_str()) != 0) code = errno;
  if (code != 0) unlink(temporary.c_str());
  return code == EBUSY ? overwrite() : code;
}

bool is_special_output(const std::string& path) {
  std::error_code ignored;
  return descriptor_at(path) || fs::is_other(fs::status(path, ignored));
}

void expect_writable(const std::string& path) {
  if (const std::optional<int> descriptor = descriptor_at(path)) {
    const int flags = fcntl(*descriptor, F_GETFL);
    if (flags < 0 || (flags & O_ACCMODE) == O_RDONLY) fail_to_write(path, EBADF);
  }
  if (is_stream(path)) return;
  const fs::path target = target_of(path);
  if (path.ends_with('/') || fs::is_directory(target)) fail_to_write(path, EISDIR);
  if (is_writable_alone(target)) return;
  if (access((target.parent_path() / "").c_str(), W_OK) != 0) fail_to_write(path, errno);
  if (access(target.c_str(), W_OK) != 0 && errno != ENOENT) fail_to_write(path, errno);
}

bool is_terminal(StandardStream stream) { return isatty(descriptor_of(stream)) != 0; }

int write_to(StandardStream stream, std::string_view content) { return write_all(descriptor_of(stream), content); }

int write_all(int descriptor, std::string_view content) {
  while (!content.empty()) {
    const ssize_t written = write(descriptor, content.data(), content.size());
    if (written >= 0) {
      content.remove_prefix(written);
    } else if (errno == EAGAIN) {
      // Some CI runners hand their jobs a pipe that does not block.
      pollfd room{.fd = descriptor, .events = POLLOUT};
      poll(&room, 1, -1);
    } else if (errno != EINTR) {
      return errno;
    }
  }
  return 0;
}

}  // namespace wheelgate
