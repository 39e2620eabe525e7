#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace wheelgate {

// As written, less its quotes or brackets: escapes and variable references are left in.
struct CMakeArgument {
  std::string_view text;
  size_t line = 0;
};

struct CMakeCommand {
  std::string name;  // in lower case
  std::vector<CMakeArgument> arguments;
};

// Visits each command in order. Text that is not CMake is passed over, and a command that never closes is dropped.
void for_each_cmake_command(std::string_view script, const std::function<void(const CMakeCommand&)>& visit);

}  // namespace wheelgate
