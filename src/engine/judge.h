#pragma once

#include "engine/fact_summary.h"

namespace wheelgate {

// These three give an outcome for each of `rules` that is about one package.
std::vector<Outcome> judge_package(const Policy& policy, std::span<const Rule* const> rules, const Identity& identity,
                                   const FactReader& reader);
std::vector<Outcome> judge_unreadable(std::span<const Rule* const> rules, const std::string& input, const Error& error);
inline constexpr const char* snapshot_skip_reason = "needs the package, not its snapshot";
std::vector<Outcome> judge_snapshot(std::span<const Rule* const> rules, const Identity& identity);

// Whether the package holds software, or some rule was meant for its files. Most rules pass on a folder of logs.
bool has_judged_anything(const Policy& policy, const Package& package, std::span<const Outcome> outcomes);

// What a report says of a package though no rule fails: a plain linux_* tag promises nothing, yet may deserve better.
std::vector<Attribute> remarks_on(const Identity& identity, const FactReader& reader);

// Sorts the outcomes, lets those pass whose findings are all accepted, and sets the verdict.
void conclude(Audit& audit, const Policy& policy, Severity fail_on);

// Keeps a concluded audit from passing if no package is for one of the targets. The summaries must answer
// `target_query`.
void require_inputs_for_targets(Audit& audit, const Policy& policy, std::span<const FactSummary> summaries);
Query target_query(const Policy& policy);

}  // namespace wheelgate
