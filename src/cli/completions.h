#pragma once

#include <span>
#include <string>

#include "cli/syntax.h"

namespace wheelgate {

// What the shells' scripts call: `wheelgate __complete check --fo`.
inline constexpr std::string_view completion_request = "__complete";

// A line of WORD, a tab and its meaning for each way to finish the last of `words`. No lines stands for any file.
std::string complete(const CommandSyntax& program, std::span<const std::string> words);

}  // namespace wheelgate
