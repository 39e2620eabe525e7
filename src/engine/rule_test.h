#pragma once

#include "policy/policy.h"

namespace wheelgate {

// Runs one [[test]]. Returns how the result differs from what it expects; throws an Error if it is written wrongly.
std::optional<std::string> run_rule_test(const Policy& policy, const Tree& test);

}  // namespace wheelgate
