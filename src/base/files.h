#pragma once

// Small files of the user's own, such as rule files. Failures are `io` Errors that name the file.

#include <string>
#include <string_view>

namespace wheelgate {

std::string read_file(const std::string& path);

// Whether `path` is a regular file that starts with `prefix`.
bool file_starts_with(const std::string& path, std::string_view prefix);

// Throws unless `write_file` can be expected to work. It leaves nothing behind.
void expect_writable(const std::string& path);

// Replaces the file at once: whatever happens, it is never half written. A pipe or device is simply written to.
void write_file(const std::string& path, std::string_view content);

}  // namespace wheelgate
