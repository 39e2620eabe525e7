// Output files and the standard streams.

#include "platform/win32.h"

namespace wheelgate {
namespace {

namespace fs = std::filesystem;

HANDLE handle_of(StandardStream stream) {
  return GetStdHandle(stream == StandardStream::output ? STD_OUTPUT_HANDLE : STD_ERROR_HANDLE);
}

// These two names work here as well, so that one command serves every runner.
std::optional<StandardStream> stream_at(const std::string& path) {
  if (path == "/dev/stdout") return StandardStream::output;
  return path == "/dev/stderr" ? std::optional(StandardStream::error) : std::nullopt;
}

// Follows links, if the file exists.
fs::path target_of(const std::string& path) {
  std::error_code error;
  const fs::path real = fs::canonical(path, error);
  return error ? fs::absolute(path, error) : real;
}

}  // namespace

bool is_special_output(const std::string& path) {
  // Windows spells out devices such as NUL and CON, and named pipes, with this prefix.
  std::array<wchar_t, MAX_PATH> full{};
  GetFullPathNameW(fs::path(path).c_str(), static_cast<DWORD>(full.size()), full.data(), nullptr);
  return stream_at(path) || path == "/dev/null" || std::wstring_view(full.data()).starts_with(LR"(\\.\)");
}

int append_to_file(const std::string& path, std::string_view content) {
  if (const std::optional<StandardStream> stream = stream_at(path)) return write_to(*stream, content);
  if (path == "/dev/null") return 0;
  const OwnedHandle file = is_special_output(path) ? open_handle(path, GENERIC_WRITE, OPEN_EXISTING)
                                                   : open_handle(path, FILE_APPEND_DATA, OPEN_ALWAYS);
  return file ? write_all(file.get(), content) : last_error();
}

int replace_file(const std::string& path, const Fill& fill) {
  const fs::path target = target_of(path);
  fs::path temporary;
  OwnedHandle file = create_temporary(target.parent_path(), 0, temporary);
  if (!file) return last_error();
  // Until the content is whole, the file goes away however the program ends.
  FILE_DISPOSITION_INFO disposition{TRUE};
  SetFileInformationByHandle(file.get(), FileDispositionInfo, &disposition, sizeof disposition);
  int code = fill([&](std::string_view piece) { return write_all(file.get(), piece); });
  disposition = {FALSE};
  SetFileInformationByHandle(file.get(), FileDispositionInfo, &disposition, sizeof disposition);
  file.reset();
  if (code == 0 && MoveFileExW(temporary.c_str(), target.c_str(), MOVEFILE_REPLACE_EXISTING) == 0) code = last_error();
  if (code != 0) DeleteFileW(temporary.c_str());
  return code;
}

void expect_writable(const std::string& path) {
  if (is_stream(path)) return;
  const fs::path target = target_of(path);
  std::error_code ignored;
  if (!fs::path(path).has_filename() || fs::is_directory(target, ignored)) fail_to_write(path, EISDIR);
  fs::path trial;
  if (!create_temporary(target.parent_path(), FILE_FLAG_DELETE_ON_CLOSE, trial)) fail_to_write(path, last_error());
  if (!open_handle(target, GENERIC_WRITE, OPEN_EXISTING) && last_error() != ENOENT) fail_to_write(path, last_error());
}

// A console counts only if it takes the escape sequences for colour, as it does since Windows 10.
bool is_terminal(StandardStream stream) {
  DWORD mode = 0;
  return GetConsoleMode(handle_of(stream), &mode) != 0 &&
         SetConsoleMode(handle_of(stream), mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING) != 0;
}

// A file or a pipe gets the same bytes as on other hosts. A console has a code page of its own, and so gets UTF-16.
int write_to(StandardStream stream, std::string_view content) {
  HANDLE handle = handle_of(stream);
  if (DWORD mode = 0; GetConsoleMode(handle, &mode) == 0) return write_all(handle, content);
  const int size = static_cast<int>(content.size());
  std::wstring wide(content.size(), L'\0');
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the end is given too
  wide.resize(MultiByteToWideChar(CP_UTF8, 0, content.data(), size, wide.data(), size));
  DWORD written = 0;
  for (std::span rest(wide); !rest.empty(); rest = rest.subspan(written)) {
    if (WriteConsoleW(handle, rest.data(), static_cast<DWORD>(rest.size()), &written, nullptr) == 0)
      return last_error();
  }
  return 0;
}

}  // namespace wheelgate
