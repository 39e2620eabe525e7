#pragma once

#include <span>
#include <string>
#include <vector>

#include "engine/reading.h"
#include "model/outcome.h"

namespace wheelgate {

// These three give an outcome for each of `rules` that is about one package.
std::vector<Outcome> judge_package(const Policy& policy, std::span<const Rule* const> rules, const Identity& identity,
                                   const FactReader& reader);
std::vector<Outcome> judge_unreadable(std::span<const Rule* const> rules, const std::string& input, const Error& error);
std::vector<Outcome> judge_snapshot(std::span<const Rule* const> rules, const Identity& identity);

// What a report says of a package though no rule fails: a plain linux_* tag promises nothing, yet may deserve better.
std::vector<Attribute> remarks_on(const Identity& identity, const FactReader& reader);

// Sorts the outcomes, lets those pass whose findings are all accepted, and sets the verdict.
void conclude(Audit& audit, const Policy& policy, Severity fail_on);

}  // namespace wheelgate
