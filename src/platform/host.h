#pragma once

// All that the program needs of the operating system beyond standard C++. The files posix_*.cpp implement it for
// Linux and macOS, and windows_*.cpp for Windows. A failure is an `io` Error unless a comment says otherwise.
//
// On every host a path is UTF-8 text with `/` between its parts. `generic_string()` gives that form.

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <memory>
#include <system_error>
#include "platform/error.h"

namespace wheelgate {

#ifdef _WIN32
using NativeHandle = void*;
inline constexpr char path_list_separator = ';';
inline constexpr bool has_file_modes = false;
#else
using NativeHandle = int;
inline constexpr char path_list_separator = ':';  // as in PATH
inline constexpr bool has_file_modes = true;
#endif

// A file in the temporary folder that has no name, so that nothing stays behind however the program ends.
class ScratchFile {
 public:
  ScratchFile();
  ScratchFile(ScratchFile&&) = delete;
  ~ScratchFile();

  uint64_t size() const { return size_; }
  void append(std::string_view bytes);
  // Appends zeros that take no room on the disk.
  void skip(uint64_t count) { size_ += count; }
  // Maps the file until this object ends. Nothing may be appended afterwards.
  std::string_view map();
  // Takes the pages that were read so far out of the process's memory. The mapping stays valid.
  void release_pages() const;

 private:
  friend class InputFile;
  NativeHandle handle_{};
  uint64_t size_ = 0;
  void* mapping_ = nullptr;
};

// A regular file that several threads may read at once. Its errors leave it to the caller to name the file.
class InputFile {
 public:
  explicit InputFile(const std::string& path);
  // The contents stay readable after `file` has ended.
  explicit InputFile(const ScratchFile& file);
  InputFile(InputFile&&) = delete;
  ~InputFile();

  uint64_t size() const { return size_; }
  void read(uint64_t offset, std::span<char> buffer) const;
  // Throws if the file was written to since it was opened, or if `path` now names another file.
  void expect_unchanged(const std::string& path) const;
  // As for ScratchFile. A process crashes if a file that it has mapped is cut short, so only a worker may call this.
  std::string_view map();
  void release_pages() const;

 private:
  explicit InputFile(NativeHandle handle);
  NativeHandle handle_;
  uint64_t size_ = 0;
  std::array<int64_t, 5> version_{};
  void* mapping_ = nullptr;
};

// Whether `write_file` appends to `path`: a pipe, a device, an open descriptor such as /dev/stdout, or a CI job's
// summary.
bool is_stream(const std::string& path);
// Equal for two paths that lead to one file, which need not exist yet. Windows and macOS ignore the case of names.
std::string identity_of_file(const std::string& path);
// Throws unless `write_file` can be expected to work. It leaves nothing behind.
void expect_writable(const std::string& path);
// Replaces the file in one step, so that it is never half written. A symbolic link is written through. A file that is
// mounted on its own, as into a container, cannot be replaced and is overwritten.
void write_file(const std::string& path, std::string_view content);
// The same for a large file. `path` must not be a stream.
void write_file(const std::string& path, const InputFile& content);

enum class StandardStream { output, error };
bool is_terminal(StandardStream stream);
// Returns the value of errno for a failure, or 0.
int write_to(StandardStream stream, std::string_view content);

// The words of errno for a failure of std::filesystem, where Windows has other ones, in the user's language.
inline std::string cause_of(std::error_code error) { return error.default_error_condition().message(); }

// An environment variable, or `otherwise` if it is unset or empty.
std::string setting(const char* name, const std::string& otherwise = "");

// Called once, first thing. A write past the limit on file size then fails as on a full disk, and a crash that no
// worker contains ends the program with a message and with `crash_status`.
void prepare_process(int crash_status);
unsigned usable_cores();

// A thread with as much stack as Linux gives, which the limits on nesting count on. macOS and musl give far less.
class Thread {
 public:
  explicit Thread(std::function<void()> work);
  Thread(Thread&&) = delete;
  // Waits for the work to end.
  ~Thread();

 private:
  std::function<void()> work_;
  std::shared_ptr<void> handle_;
};

// What arguments on the command line stand for as paths. Windows leaves `*` and `?` to the program, and accepts `\`.
std::vector<std::string> paths_named_by(const std::vector<std::string>& arguments);

// Where pip and uv look for their settings on this host.
struct InstallerFiles {
  std::string home;
  std::string null_device;
  std::string pip_name;                 // of the file in an environment
  std::vector<std::string> pip_system;  // all are read, in this order
  std::vector<std::string> pip_user;    // the same
  std::vector<std::string> uv_system;   // the first that exists is read
  std::string uv_user;
};
InstallerFiles installer_files();

// The system's file of certificate authorities, or null if it has none or keeps them in a store.
const char* system_certificates();

// Loads a module that is installed with the program, for good, and gives the address of one of its functions.
void* module_function(const std::string& module, const char* function);

// What a program on PATH prints, or nothing if it is missing or fails. `settings` are NAME=VALUE, for its environment.
std::optional<std::string> output_of(std::vector<std::string> words, std::vector<std::string> settings);

// Calls `work` in a worker process that starts as a copy of this one, so no other thread may hold a lock that `work`
// needs. Any thread of the worker may call `send`, and `receive` gets each message here, in order. Returns how the
// worker ended, such as "Segmentation fault", or nothing if `work` returned. Windows cannot copy a process, nor
// can macOS once it has had a second thread. There `work` is called directly, and a crash ends the program.
using MessageSink = std::function<void(std::string_view message)>;
std::optional<std::string> run_in_worker(const std::function<void(const MessageSink& send)>& work,
                                         const MessageSink& receive);

}  // namespace wheelgate
