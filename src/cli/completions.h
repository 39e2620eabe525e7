#pragma once

#include <span>
#include <string>
#include <vector>

namespace wheelgate {

// The command line's definitions as plain data, so that only arguments.cpp pays for including CLI11.
struct CommandSyntax {
  struct Argument {
    std::string name;  // --format, or PATH for an operand
    std::string letter;
    std::string type;  // as --help shows it: FILE, text|json; empty for a flag that takes no value
    std::string help;
  };

  std::string name;
  std::string help;
  std::vector<Argument> arguments;
  std::vector<CommandSyntax> commands;
};

// What the shells' scripts call: `wheelgate __complete check --fo`.
inline constexpr std::string_view completion_request = "__complete";

// A line of WORD, a tab and its meaning for each way to finish the last of `words`. No lines stands for any file.
std::string complete(const CommandSyntax& program, std::span<const std::string> words);

}  // namespace wheelgate
