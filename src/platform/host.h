#pragma once

// All that the program needs of the operating system beyond standard C++. The files posix_*.cpp implement it, and a
// port to another system replaces them. A failure is an `io` Error unless a comment says otherwise.

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "platform/error.h"

namespace wheelgate {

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
  int handle_ = -1;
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
  explicit InputFile(int handle);
  int handle_;
  uint64_t size_ = 0;
  std::array<int64_t, 5> version_{};
  void* mapping_ = nullptr;
};

// Whether `write_file` appends to `path`: a pipe, a device, an open descriptor such as /dev/stdout, or a CI job's
// summary.
bool is_stream(const std::string& path);
// Throws unless `write_file` can be expected to work. It leaves nothing behind.
void expect_writable(const std::string& path);
// Replaces the file in one step, so that it is never half written. A symbolic link is written through.
void write_file(const std::string& path, std::string_view content);
// The same for a large file. `path` must not be a stream.
void write_file(const std::string& path, const InputFile& content);

enum class StandardStream { output, error };
bool is_terminal(StandardStream stream);
// Returns the value of errno for a failure, or 0.
int write_to(StandardStream stream, std::string_view content);

// Makes a write past the limit on file size fail as on a full disk, where it would otherwise end the process.
void ignore_file_size_signal();
unsigned usable_cores();
// The system's file of certificate authorities, or null if it has none.
const char* system_certificates();

// Loads a module that is installed with the program, for good, and gives the address of one of its functions.
void* module_function(const std::string& module, const char* function);

// What a program on PATH prints, or nothing if it is missing or fails. `settings` are NAME=VALUE, for its environment.
std::optional<std::string> output_of(std::vector<std::string> words, std::vector<std::string> settings);

// Calls `work` in a worker process that starts as a copy of this one, so no other thread may hold a lock that `work`
// needs. Any thread of the worker may call `send`, and `receive` gets each message here, in order. Returns how the
// worker ended, such as "Segmentation fault", or nothing if `work` returned. A system that cannot copy a process may
// call `work` directly, and then does not contain crashes.
using MessageSink = std::function<void(std::string_view message)>;
std::optional<std::string> run_in_worker(const std::function<void(const MessageSink& send)>& work,
                                         const MessageSink& receive);

}  // namespace wheelgate
