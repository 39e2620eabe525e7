#include "base/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <system_error>

#include "base/error.h"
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

bool is_stream(const std::string& path) {
  std::error_code ignored;
  return path == "/dev/stdout" || path == "/dev/stderr" || fs::is_other(fs::status(path, ignored));
}

// A link is written through, not replaced.
fs::path target_of(const std::string& path) {
  std::error_code error;
  const fs::path target = fs::weakly_canonical(fs::absolute(path, error), error);
  if (error) fail_to("write", path, error.value());
  return target;
}

// Returns errno, or 0.
int put(const std::string& path, const char* mode, std::string_view content) {
  const File file(std::fopen(path.c_str(), mode));
  const bool is_done = file && std::fwrite(content.data(), 1, content.size(), file.get()) == content.size() &&
                       std::fflush(file.get()) == 0;
  return is_done ? 0 : errno;
}

// While it lives, a signal cannot end the program with a temporary file in place.
class HeldSignals {
 public:
  HeldSignals() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before_);
  }
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

}  // namespace

std::string read_file(const std::string& path) {
  const File file(std::fopen(path.c_str(), "rb"));
  std::string content;
  std::array<char, 1 << 16> block{};
  while (file && std::feof(file.get()) == 0 && std::ferror(file.get()) == 0) {
    content.append(block.data(), std::fread(block.data(), 1, block.size(), file.get()));
  }
  if (!file || std::ferror(file.get()) != 0) fail_to("read", path, errno);
  return content;
}

bool file_starts_with(const std::string& path, std::string_view prefix) {
  std::error_code ignored;
  const File file(fs::is_regular_file(path, ignored) ? std::fopen(path.c_str(), "rb") : nullptr);
  std::string head(prefix.size(), '\0');
  return file && std::fread(head.data(), 1, head.size(), file.get()) == head.size() && head == prefix;
}

void expect_writable(const std::string& path) {
  if (is_stream(path)) return;
  const fs::path target = target_of(path);
  if (path.ends_with('/') || fs::is_directory(target)) fail_to("write", path, EISDIR);
  if (access((target.parent_path() / "").c_str(), W_OK) != 0) fail_to("write", path, errno);
  if (access(target.c_str(), W_OK) != 0 && errno != ENOENT) fail_to("write", path, errno);
}

void write_file(const std::string& path, std::string_view content) {
  if (is_stream(path)) {
    if (const int code = put(path, "ab", content)) fail_to("write", path, code);
    return;
  }
  const fs::path target = target_of(path);
  const std::string temporary = target.parent_path() / text(".wheelgate-{}.tmp", getpid());
  const HeldSignals held;
  int code = put(temporary, "wbx", content);
  if (struct stat old{}; code == 0 && stat(target.c_str(), &old) == 0) chmod(temporary.c_str(), old.st_mode);
  if (code == 0 && std::rename(temporary.c_str(), target.c_str()) != 0) code = errno;
  if (code == 0) return;
  unlink(temporary.c_str());
  fail_to("write", path, code);
}

}  // namespace wheelgate
