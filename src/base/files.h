#pragma once

// Small files of the user's own, such as rule files. Failures are `io` Errors that name the file.

#include <string>
#include <string_view>

namespace wheelgate {

// It may be a pipe.
std::string read_file(const std::string& path);

// Whether `path` is a regular file that starts with `prefix`.
bool file_starts_with(const std::string& path, std::string_view prefix);

// Whether `write_file` adds to `path`: a pipe, a device, an open descriptor such as /dev/stdout, or a CI job's summary.
bool is_stream(const std::string& path);

// Throws unless `write_file` can be expected to work. It leaves nothing behind.
void expect_writable(const std::string& path);

// Replaces the file at once: whatever happens, it is never half written. A link is written through.
void write_file(const std::string& path, std::string_view content);

// Returns errno, or 0.
int write_all(int descriptor, std::string_view content);

}  // namespace wheelgate
