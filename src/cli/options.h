#pragma once

// What the commands' definitions share, and the bridge from CLI11's words to ours.

#include "cli/syntax.h"

namespace CLI {
class App;
class Option;
class ParseError;
}  // namespace CLI

namespace wheelgate {

// The options that are added from now on stand under this heading of --help.
void start_group(CLI::App& app, const char* heading);

// Both are required.
void add_operand(CLI::App& app, const char* name, std::vector<std::string>& operands, const char* help);
void add_operands(CLI::App& app, const char* name, std::vector<std::string>& operands, const char* help);

// A repeatable option that takes one word each time, so that it never swallows a PATH.
CLI::Option* add_repeatable(CLI::App& app, const char* flag, std::vector<std::string>& words, const char* type,
                            const char* help);
CLI::Option* add_choice(CLI::App& app, const char* flag, std::string& word, const std::vector<std::string>& choices,
                        const char* help);
// Makes the option take only a whole number from `least` to `most`.
CLI::Option* as_number(CLI::Option* option, const char* type, unsigned least, unsigned most);

CommandSyntax syntax_of(const CLI::App& app);

// The innermost command that the parsed words have named.
const CLI::App& chosen_command(const CLI::App& program);

// Throws a `usage` Error that says what is wrong with the words given to `command`, and where to find help.
[[noreturn]] void refuse_usage(const CLI::App& command, const CLI::ParseError& error);

}  // namespace wheelgate
