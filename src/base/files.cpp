#include "base/files.h"

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <optional>
#include <system_error>

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/limits.h"
#include "base/scratch.h"
#include "base/text.h"

namespace wheelgate {
namespace {

namespace fs = std::filesystem;

struct Closer {
  void operator()(FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<FILE, Closer>;

[[noreturn]] void fail_to(std::string_view action, const std::string& path, int code) {
  fail(ErrorKind::io, "cannot {} {}: {}", action, path, std::generic_category().message(code));
}

// The open descriptor that `path` stands for. Opened again, it would have an offset of its own, or be refused.
std::optional<int> descriptor_at(const std::string& path) {
  if (path == "/dev/stdin") return STDIN_FILENO;
  if (folder_name(path) == "/dev/fd" || folder_name(path) == "/proc/self/fd") return parse_number(base_name(path));
  struct stat named{};
  if (stat(path.c_str(), &named) != 0) return std::nullopt;
  for (const int descriptor : {STDOUT_FILENO, STDERR_FILENO}) {
    struct stat open{};
    if (fstat(descriptor, &open) == 0 && open.st_dev == named.st_dev && open.st_ino == named.st_ino) return descriptor;
  }
  return std::nullopt;
}

// A pipe gives its content once, and after a crash in a member the program starts again and reads it again.
void keep_for_restart(const std::string& path, FILE* file, std::string_view content) {
  struct stat status{};
  if (fstat(fileno(file), &status) != 0 || !S_ISFIFO(status.st_mode)) return;
  if (const std::optional<int> descriptor = descriptor_at(path)) {
    ScratchFile copy;
    copy.append(content);
    dup2(copy.descriptor(), *descriptor);
  }
}

// Past all links, also one whose target does not exist yet.
fs::path target_of(const std::string& path) {
  std::error_code error;
  fs::path target = fs::weakly_canonical(fs::absolute(path, error), error);
  std::error_code absent;
  for (int links = 0; !error && fs::is_symlink(target, absent); ++links) {
    if (links == 40) fail_to("write", path, ELOOP);
    target = fs::weakly_canonical(target.parent_path() / fs::read_symlink(target, error), error);
  }
  if (error) fail_to("write", path, error.value());
  return target;
}

// While it lives, a signal to any thread cannot end the program with a file half written.
class HeldSignals {
 public:
  HeldSignals() {
    struct sigaction hold{};
    hold.sa_handler = [](int number) { arrived |= 1U << static_cast<unsigned>(number); };
    for (size_t i = 0; i < numbers.size(); ++i) sigaction(numbers[i], &hold, &before_[i]);
  }
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals() {
    for (size_t i = 0; i < numbers.size(); ++i) {
      sigaction(numbers[i], &before_[i], nullptr);
      if ((arrived & (1U << static_cast<unsigned>(numbers[i]))) != 0) raise(numbers[i]);
    }
    arrived = 0;
  }

 private:
  static constexpr std::array numbers{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU};
  static inline std::atomic<unsigned> arrived;
  std::array<struct sigaction, numbers.size()> before_{};
};

// These return errno, or 0.

// Some file systems report a full disk only on closing.
int close_after(int descriptor, int code) { return close(descriptor) != 0 && code == 0 ? errno : code; }

int append(const std::string& path, std::string_view content) {
  if (const std::optional<int> descriptor = descriptor_at(path)) return write_all(*descriptor, content);
  const int descriptor = open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NOCTTY, 0666);
  if (descriptor < 0) return errno;
  struct stat before{};
  if (fstat(descriptor, &before) != 0 || !S_ISREG(before.st_mode)) {
    return close_after(descriptor, write_all(descriptor, content));
  }
  const HeldSignals held;
  const int code = write_all(descriptor, content);
  if (code != 0) std::ignore = ftruncate(descriptor, before.st_size);
  return close_after(descriptor, code);
}

int replace(const fs::path& target, std::string_view content) {
  const HeldSignals held;
  std::string temporary;
  int descriptor = -1;
  // Containers that share a folder may have the same process id.
  for (int serial = 0; descriptor < 0; ++serial) {
    temporary = target.parent_path() / text(".wheelgate-{}-{}.tmp", getpid(), serial);
    descriptor = open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0 && errno != EEXIST) return errno;
  }
  if (struct stat old{}; stat(target.c_str(), &old) == 0) fchmod(descriptor, old.st_mode);
  int code = close_after(descriptor, write_all(descriptor, content));
  if (code == 0 && std::rename(temporary.c_str(), target.c_str()) != 0) code = errno;
  if (code != 0) unlink(temporary.c_str());
  return code;
}

}  // namespace

std::string read_file(const std::string& path) {
  const File file(std::fopen(path.c_str(), "rb"));
  const std::string subject = "the size of " + path;
  std::string content;
  std::array<char, 1 << 16> block{};
  while (file && std::feof(file.get()) == 0 && std::ferror(file.get()) == 0) {
    const size_t count = std::fread(block.data(), 1, block.size(), file.get());
    enforce(Limit::parsed_size, content.size() + count, subject);
    content.append(block.data(), count);
  }
  if (!file || std::ferror(file.get()) != 0) fail_to("read", path, errno);
  keep_for_restart(path, file.get(), content);
  return content;
}

bool file_starts_with(const std::string& path, std::string_view prefix) {
  std::error_code ignored;
  const File file(fs::is_regular_file(path, ignored) ? std::fopen(path.c_str(), "rb") : nullptr);
  std::string head(prefix.size(), '\0');
  return file && std::fread(head.data(), 1, head.size(), file.get()) == head.size() && head == prefix;
}

bool is_stream(const std::string& path) {
  // Other commands of the same step add to that file too.
  const char* summary = std::getenv("GITHUB_STEP_SUMMARY");
  std::error_code ignored;
  return (summary != nullptr && path == summary) || descriptor_at(path) || fs::is_other(fs::status(path, ignored));
}

void expect_writable(const std::string& path) {
  if (const std::optional<int> descriptor = descriptor_at(path)) {
    const int flags = fcntl(*descriptor, F_GETFL);
    if (flags < 0 || (flags & O_ACCMODE) == O_RDONLY) fail_to("write", path, EBADF);
  }
  if (is_stream(path)) return;
  const fs::path target = target_of(path);
  if (path.ends_with('/') || fs::is_directory(target)) fail_to("write", path, EISDIR);
  if (access((target.parent_path() / "").c_str(), W_OK) != 0) fail_to("write", path, errno);
  if (access(target.c_str(), W_OK) != 0 && errno != ENOENT) fail_to("write", path, errno);
}

void write_file(const std::string& path, std::string_view content) {
  const int code = is_stream(path) ? append(path, content) : replace(target_of(path), content);
  if (code != 0) fail_to("write", path, code);
}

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
