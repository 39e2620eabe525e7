#include "cli/options.h"

#include <CLI/CLI.hpp>

#include "base/error.h"
#include "base/text.h"

namespace wheelgate {
namespace {

std::string full_name_of(const CLI::App& app) {
  return app.get_parent() == nullptr ? app.get_name() : text("{} {}", full_name_of(*app.get_parent()), app.get_name());
}

std::string unexpected_word(const CommandSyntax& command, const std::string& word) {
  std::vector<std::string> names;
  if (word.starts_with('-')) {
    for (const CommandSyntax::Argument& argument : command.arguments) names.push_back(argument.name);
    const std::string flag = word.substr(0, word.find('='));
    return text("there is no option {}{}", flag, flag.starts_with("--") ? suggestion(flag, names) : "");
  }
  if (command.commands.empty()) return text("'{}' is one argument too many for `{}`", word, usage_of(command));
  for (const CommandSyntax& inner : command.commands) names.push_back(inner.name);
  if (word.find_first_of("./\\") != npos)
    return text("'{}' is not a command; to check a package, put `check` before its path", word);
  const std::string guess = suggestion(word, names);
  return text("unknown command '{}'{}", word, guess.empty() ? ": expected one of " + join(names, ", ") : guess);
}

std::string fault_in(const CLI::App& app, const CLI::ParseError& error) {
  const CommandSyntax command = syntax_of(app);
  // A misspelt word is the cause of whatever else seems to be missing.
  for (const CLI::App* level = &app; level != nullptr; level = level->get_parent()) {
    for (const std::string& word : level->remaining()) {
      if (word != "--") return unexpected_word(word.starts_with('-') ? command : syntax_of(*level), word);
    }
  }
  const std::string_view message = error.what();
  const bool is_missing = dynamic_cast<const CLI::RequiredError*>(&error) != nullptr;
  const bool has_wrong_count = dynamic_cast<const CLI::ArgumentMismatch*>(&error) != nullptr;
  for (const CLI::Option* option : app.get_options()) {
    const std::string name = option->get_name();
    if (is_missing && option->get_required() && option->count() == 0)
      return text("{} is missing from `{}`", name, usage_of(command));
    if (!has_wrong_count || !message.starts_with(name + ':')) continue;
    return message.ends_with("missing") ? text("{0} needs a value, as in {0} {1}", name, option->get_type_name())
                                        : text("{} may be given only once", name);
  }
  if (is_missing) return "a command is needed";
  const bool is_conflict = dynamic_cast<const CLI::ExcludesError*>(&error) != nullptr;
  return is_conflict ? replace_all(message, " excludes ", " cannot be used with ") : std::string(message);
}

}  // namespace

void start_group(CLI::App& app, const char* heading) { app.option_defaults()->group(heading); }

void add_operand(CLI::App& app, const char* name, std::vector<std::string>& operands, const char* help) {
  const auto add = [&operands](const std::string& word) { operands.push_back(word); };
  app.add_option_function<std::string>(name, add, help)->required()->type_name("");
}

void add_operands(CLI::App& app, const char* name, std::vector<std::string>& operands, const char* help) {
  app.add_option(name, operands, help)->required()->type_name("");
}

CLI::Option* add_repeatable(CLI::App& app, const char* flag, std::vector<std::string>& words, const char* type,
                            const char* help) {
  return app.add_option(flag, words, help)->type_name(type)->allow_extra_args(false);
}

CLI::Option* add_choice(CLI::App& app, const char* flag, std::string& word, const std::vector<std::string>& choices,
                        const char* help) {
  const auto fault = [choices](const std::string& given) {
    return std::ranges::contains(choices, given) ? "" : text("'{}' is not one of {}", given, join(choices, ", "));
  };
  return app.add_option(flag, word, help)->check(fault)->type_name(join(choices, "|"));
}

CLI::Option* as_number(CLI::Option* option, const char* type, unsigned least, unsigned most) {
  return option->type_name(type)->check([least, most](const std::string& given) {
    const std::optional<uint64_t> number = parse_number(given);
    const bool fits = number && *number >= least && *number <= most;
    return fits ? "" : text("'{}' is not a whole number from {} to {}", given, least, most);
  });
}

CommandSyntax syntax_of(const CLI::App& app) {
  CommandSyntax syntax{app.get_name(), full_name_of(app), app.get_description(), app.get_footer()};
  for (const CLI::Option* option : app.get_options()) {
    if (option->get_group().empty()) continue;
    const std::string letter = option->get_snames().empty() ? "" : "-" + option->get_snames().front();
    const std::string type = option->get_items_expected_max() == 0 ? "" : option->get_type_name();
    syntax.arguments.push_back({option->get_name(), letter, type, option->get_description(), option->get_group(),
                                option->get_items_expected_max() > 1});
  }
  // The option for help is made first, and is listed last.
  std::ranges::stable_partition(syntax.arguments, [](const auto& argument) { return argument.name != "--help"; });
  for (const CLI::App* inner : app.get_subcommands({})) syntax.commands.push_back(syntax_of(*inner));
  return syntax;
}

const CLI::App& chosen_command(const CLI::App& program) {
  const std::vector<CLI::App*> chosen = program.get_subcommands();
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): the parser outlives the result
  return chosen.empty() ? program : chosen_command(*chosen.front());
}

void refuse_usage(const CLI::App& command, const CLI::ParseError& error) {
  const std::string fault = fault_in(command, error);
  fail(ErrorKind::usage, "{}{} See `{} --help`.", fault, fault.ends_with('?') ? "" : ".", full_name_of(command));
}

}  // namespace wheelgate
