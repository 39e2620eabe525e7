#include <map>

#include "base/text.h"
#include "cli/syntax.h"
#include "report/terminal.h"

namespace wheelgate {
namespace {

constexpr size_t help_width = 100;
constexpr size_t option_width = 26;
constexpr size_t command_width = 12;

std::string help_row(std::string_view name, size_t width, std::string_view help) {
  return text("  {:{}}  {}\n", name, width, wrapped(help, width + 4, help_width));
}

std::string option_row(const CommandSyntax::Argument& option) {
  std::string name = (option.letter.empty() ? "    " : option.letter + ", ") + option.name;
  std::string help = option.help;
  if (!option.type.empty()) name += ' ' + option.type;
  if (option.is_repeatable && !option.type.ends_with("...")) help += " (repeatable)";
  if (name.size() <= option_width) return help_row(name, option_width, help);
  return text("  {}\n{}", name, help_row("", option_width, help));
}

std::string operand_name(const CommandSyntax::Argument& operand) {
  return operand.name + (operand.is_repeatable ? "..." : "");
}

}  // namespace

std::string usage_of(const CommandSyntax& command) {
  if (!command.commands.empty()) return command.full_name + " COMMAND [OPTIONS]";
  std::string usage = command.full_name + " [OPTIONS]";
  for (const CommandSyntax::Argument& argument : command.arguments) {
    if (argument.is_operand()) usage += ' ' + operand_name(argument);
  }
  return usage;
}

std::string render_help(const CommandSyntax& command) {
  std::string out = text("{}.\n\nUsage: {}\n", wrapped(command.help, 0, help_width), usage_of(command));
  const auto section = [&](std::string_view heading, const std::string& rows) {
    if (!rows.empty()) out += text("\n{}:\n{}", heading, rows);
  };
  std::string commands;
  for (const CommandSyntax& inner : command.commands) commands += help_row(inner.name, command_width, inner.help);
  section("Commands", commands);

  std::string operands;
  std::map<std::string, std::string> options;
  for (const CommandSyntax::Argument& argument : command.arguments) {
    if (argument.is_operand()) {
      operands += help_row(operand_name(argument), command_width, argument.help);
    } else {
      options[argument.name == "--help" ? help_group::general : argument.group] += option_row(argument);
    }
  }
  section("Arguments", operands);
  using namespace help_group;
  for (const char* group : {own, libraries, systems, help_group::index, rules, report, accepting, general})
    section(group, options[group]);
  return text("{}\n{}\n", out, command.footer);
}

}  // namespace wheelgate
