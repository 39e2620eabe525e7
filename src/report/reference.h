#pragma once

// What `explain` and `rules list` print.

#include <string>

#include "policy/policy.h"
#include "report/terminal.h"

namespace wheelgate {

// `pack` is the built-in pack that has to be added for the rule or fact, if any.
std::string explain_rule(const Rule& rule, std::string_view pack, const Painter& paint);
std::string explain_fact(const FactDefinition& fact, const Policy& policy, std::string_view pack, const Painter& paint);

std::string list_rules(const Policy& policy, const Painter& paint);
// Every rule and fact, with all that documents it.
std::string list_rules_as_json(const Policy& policy);

}  // namespace wheelgate
