#pragma once

// How a rule words its findings. docs/rule-files.md describes `message`, `effect` and `[[rule.ID.case]]`.

#include <functional>
#include <optional>

#include "policy/rule.h"

namespace wheelgate {

// The wording for some of a rule's findings. Each text comes from the first case that matches and has it.
struct WordingCase {
  std::vector<Condition> when;
  Filter files;
  std::vector<Condition> where;
  std::string message;
  std::string effect;
  std::string fix;
  std::optional<std::string> repair;  // the options with which `wheelgate repair` does what `fix` says
  std::string user_fix;               // for someone who installs the package and does not build it
  bool is_minor = false;
};

// The rule's cases in order, and last one that holds its own `message` and `effect`. Throws a `usage` Error with the
// file and line of a mistake.
std::vector<WordingCase> cases_of(const Rule& rule);

// `form` with what `lookup` gives for each {name}, and one brace for "{{" and "}}". Empty if any name gives nothing.
std::string fill_in(std::string_view form, const std::function<std::string(std::string_view)>& lookup);

}  // namespace wheelgate
