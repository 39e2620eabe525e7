#pragma once

#include <string>
#include <string_view>

namespace wheelgate {

// Reads a small file of the user's own, such as a rule file, which may be a pipe. Throws an `io` Error that names it.
std::string read_file(const std::string& path);

// Whether `path` is a regular file that starts with `prefix`.
bool file_starts_with(const std::string& path, std::string_view prefix);

}  // namespace wheelgate
