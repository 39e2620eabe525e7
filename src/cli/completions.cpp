// The shells' scripts know no command, flag or rule. They ask the program at each Tab, so they cannot go stale and
// they offer the project's own rules too.

#include "cli/completions.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "knowledge/linux.h"
#include "knowledge/publishing.h"
#include "report/report.h"

namespace wheelgate {
namespace {

// bash ends a word at = and :, so the words come from the line, and the answers lose what bash will not replace.
constexpr std::string_view bash_script = R"script(_wheelgate() {
  local line=${COMP_LINE:0:COMP_POINT} words word
  read -ra words <<<"$line"
  [[ $line != *[[:space:]] ]] || words+=("")
  local kept=${words[${#words[@]} - 1]%"$2"}
  COMPREPLY=()
  while IFS=$'\t' read -r word _; do
    COMPREPLY+=("${word#"$kept"}")
  done < <("${1/#\~/$HOME}" __complete "${words[@]:1}" 2>/dev/null)
  [[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace 2>/dev/null
}
complete -o default -F _wheelgate wheelgate
)script";

constexpr std::string_view zsh_script = R"script(#compdef wheelgate
_wheelgate() {
  local -a found
  found=(${(f)"$(${~words[1]} __complete "${(@Q)words[2,CURRENT]}" 2>/dev/null)"})
  found=(${${found//:/\\:}/$'\t'/:})
  if (( ! $#found )); then
    compset -P '*='
    _files
  elif [[ $found[1] == *=:* ]]; then
    _describe wheelgate found -S ''
  else
    _describe wheelgate found
  fi
}
if [[ $funcstack[1] == _wheelgate ]]; then _wheelgate "$@"; else compdef _wheelgate wheelgate; fi
)script";

constexpr std::string_view fish_script = R"script(function __wheelgate_complete
    set -l words (commandline -opc)
    set -l last (commandline -ct)
    set -g __wheelgate_found (wheelgate __complete $words[2..-1] "$last" 2>/dev/null)
    set -q __wheelgate_found[1]
end
complete -c wheelgate -f -n __wheelgate_complete -a '$__wheelgate_found'
)script";

using Argument = CommandSyntax::Argument;
using Candidates = std::map<std::string, std::string>;  // each word with its meaning

// A rule file that is being edited must not stop completion.
Policy policy_with_all_packs() {
  try {
    return load_policy({.extend = builtin_packs()});
  } catch (const Error&) {
    return load_pack("builtin:default");
  }
}

Candidates values_of(const Argument& argument) {
  Candidates values;
  const bool is_explained = argument.name == "NAME";
  if (argument.type == "ID,..." || is_explained) {
    const Policy policy = policy_with_all_packs();
    for (const auto& [id, rule] : policy.rules) values[id] = rule.summary;
  }
  if (argument.name == "--fact" || is_explained) {
    const Policy policy = policy_with_all_packs();
    for (const auto& [name, fact] : policy.facts) values.emplace(name, "for inspect --fact");
  } else if (argument.name == "--target") {
    const Policy policy = policy_with_all_packs();
    for (const TargetSystem& system : policy.knowledge->get<SystemsTable>().systems) values[system.name] = system.title;
  } else if (argument.name == "--python") {
    const Policy policy = policy_with_all_packs();
    for (const std::string& version : policy.knowledge->get<OpenClaimsTable>().pythons) values[version] = "CPython";
  } else if (argument.name == "--machine") {
    for (const std::string_view machine : linux_machines) values.emplace(machine, "");
  } else if (argument.name == "--output") {
    for (const Format& format : report_formats()) values[text("{}=", format.name)] = "then a file";
  } else if (argument.name == "--extend") {
    for (const std::string& pack : builtin_packs()) values[pack] = "built-in pack";
  } else if (argument.type.contains('|')) {
    for (const std::string_view choice : split(argument.type, '|')) values.emplace(choice, "");
  }
  return values;
}

const Argument* flag_with_value(const CommandSyntax& command, std::string_view word) {
  const auto found = std::ranges::find_if(command.arguments, [&](const Argument& argument) {
    return word.starts_with('-') && (argument.name == word || argument.letter == word) && !argument.type.empty();
  });
  return found == command.arguments.end() ? nullptr : &*found;
}

Candidates flags_or_operands(const CommandSyntax& command, bool wants_flag) {
  Candidates found;
  for (const Argument& argument : command.arguments) {
    if (argument.is_operand() == wants_flag) continue;
    found.merge(wants_flag ? Candidates{{argument.name, argument.help}} : values_of(argument));
  }
  for (const CommandSyntax& inner : command.commands) found[inner.name] = inner.help;
  return found;
}

// Ids come from rule files, and a shell would run what it found between backticks on the line.
bool is_plain_word(std::string_view word) {
  return std::ranges::all_of(word, [](char c) { return is_alnum(c) || std::string_view("-_.:=").contains(c); });
}

}  // namespace

std::string complete(const CommandSyntax& program, std::span<const std::string> words) {
  const CommandSyntax* command = &program;
  for (; words.size() > 1; words = words.subspan(1)) {
    const auto inner = std::ranges::find(command->commands, words.front(), &CommandSyntax::name);
    if (inner == command->commands.end()) break;
    command = &*inner;
  }
  const std::string_view last = words.empty() ? std::string_view() : words.back();
  const Argument* flag = words.size() > 1 ? flag_with_value(*command, words[words.size() - 2]) : nullptr;
  size_t start = 0;  // of the part of `last` that is being typed, after any --flag= and earlier items of a list
  if (flag == nullptr && last.contains('=')) {
    flag = flag_with_value(*command, last.substr(0, last.find('=')));
    start = last.find('=') + 1;
  }
  if (flag != nullptr && last.contains(',')) start = last.rfind(',') + 1;

  const std::string_view typed = last.substr(start);
  std::string lines;
  for (const auto& [word, meaning] : flag ? values_of(*flag) : flags_or_operands(*command, last.starts_with('-'))) {
    if (!word.starts_with(typed) || (typed.ends_with('=') && word == typed) || !is_plain_word(word)) continue;
    lines += text("{}{}\t{}\n", last.substr(0, start), word, printable(meaning));
  }
  return lines;
}

ExitStatus run_completions(Run& /*run*/, const Arguments& arguments) {
  const std::string& shell = arguments.shell;
  print_report(shell == "bash" ? bash_script : shell == "zsh" ? zsh_script : fish_script);
  return exit_pass;
}

}  // namespace wheelgate
