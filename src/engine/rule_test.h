#pragma once

#include "model/outcome.h"
#include "policy/policy.h"

namespace wheelgate {

// What the rule of a [[test]] makes of its packages: an audit with one outcome, not yet concluded.
Audit audit_example(const Policy& policy, const Tree& test);

// Runs one [[test]]. Returns how the result differs from what it expects; throws an Error if it is written wrongly.
std::optional<std::string> run_rule_test(const Policy& policy, const Tree& test);

}  // namespace wheelgate
