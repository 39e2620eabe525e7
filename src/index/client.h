#pragma once

#include <optional>
#include <string>
#include <vector>

namespace wheelgate {

// What a program on PATH prints; nothing if it is missing or fails. `settings` are NAME=VALUE, for its environment.
std::optional<std::string> output_of(std::vector<std::string> words, std::vector<std::string> settings = {});

}  // namespace wheelgate
