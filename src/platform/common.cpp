#include "platform/common.h"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <mutex>
#include <sstream>

namespace wheelgate {

void fail_on_scratch(int code, const char* action) {
  if (code == ENOMEM) throw std::bad_alloc();
  fail_with_code(code, std::string("cannot ") + action + " a scratch file in " + scratch_folder(),
                 "; set TMPDIR to a folder with room for the largest member");
}

void fail_to_load(const std::string& cause) {
  throw Error(ErrorKind::io, "a part of wheelgate cannot be loaded, so install it again: " + cause);
}

void refuse_special_file() {
  throw Error(ErrorKind::io, "is a pipe or a device, not a regular file; save the package to a file first");
}

std::string setting(const char* name, const std::string& otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : otherwise;
}

std::vector<std::string> split_path_list(const std::string& list) {
  std::vector<std::string> folders;
  std::istringstream stream(list);
  for (std::string folder; std::getline(stream, folder, path_list_separator);) {
    if (!folder.empty()) folders.push_back(folder);
  }
  return folders;
}

std::string scratch_folder() { return setting("TMPDIR", temporary_folder()); }

std::optional<std::string> run_without_worker(const std::function<void(const MessageSink& send)>& work,
                                              const MessageSink& receive) {
  std::mutex mutex;
  work([&](std::string_view message) {
    const std::scoped_lock lock(mutex);
    receive(message);
  });
  return std::nullopt;
}

void end_after_crash(int status) {
  write_to(StandardStream::error, "wheelgate: the program crashed, so the audit is incomplete\n");
  std::_Exit(status);
}

std::string identity_of_file(const std::string& path) {
  std::error_code ignored;
  std::string real =
      std::filesystem::weakly_canonical(std::filesystem::absolute(path, ignored), ignored).generic_string();
#if defined(_WIN32) || defined(__APPLE__)
  for (char& c : real) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
#endif
  return real;
}

bool is_stream(const std::string& path) {
  // Other commands of the same step add to that file too.
  return (!path.empty() && path == setting("GITHUB_STEP_SUMMARY")) || is_special_output(path);
}

void write_file(const std::string& path, std::string_view content) {
  const Fill fill = [&](const auto& write) { return write(content); };
  if (const int code = is_stream(path) ? append_to_file(path, content) : replace_file(path, fill))
    fail_to_write(path, code);
}

void write_file(const std::string& path, const InputFile& content) {
  constexpr uint64_t piece = 1 << 20;
  const Fill fill = [&](const auto& write) {
    std::string buffer;
    int code = 0;
    for (uint64_t at = 0; code == 0 && at < content.size(); at += piece) {
      buffer.resize(std::min(piece, content.size() - at));
      try {
        content.read(at, buffer);
        code = write(buffer);
      } catch (const Error&) {
        code = EIO;
      }
    }
    return code;
  };
  if (const int code = replace_file(path, fill)) fail_to_write(path, code);
}

}  // namespace wheelgate
