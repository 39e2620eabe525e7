#pragma once

// Small files of the user's own, such as rule files. Failures are `io` Errors that name the file.

#include <string>

namespace wheelgate {

std::string read_file(const std::string& path);

}  // namespace wheelgate
