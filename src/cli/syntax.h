#pragma once

#include <string>
#include <vector>

namespace wheelgate {

// The command line's definitions as plain data, for --help and for completion.
struct CommandSyntax {
  struct Argument {
    std::string name;  // --format, or PATH for an operand
    std::string letter;
    std::string type;  // as --help shows it: FILE, text|json; empty for a flag that takes no value
    std::string help;
    std::string group;  // the heading under which --help lists it
    bool is_repeatable = false;

    bool is_operand() const { return !name.starts_with('-'); }
  };

  std::string name;
  std::string full_name;  // "wheelgate rules list"
  std::string help;
  std::string footer;
  std::vector<Argument> arguments;
  std::vector<CommandSyntax> commands;
};

// The headings of --help.
namespace help_group {
inline constexpr const char* own = "Options";
inline constexpr const char* libraries = "Libraries to bundle";
inline constexpr const char* systems = "Where the package will be installed";
inline constexpr const char* index = "Package index";
inline constexpr const char* rules = "Rules";
inline constexpr const char* report = "Report";
inline constexpr const char* accepting = "Accepting findings";
inline constexpr const char* general = "General";
}  // namespace help_group

// "wheelgate diff [OPTIONS] OLD NEW"
std::string usage_of(const CommandSyntax& command);
std::string render_help(const CommandSyntax& command);

}  // namespace wheelgate
