#pragma once

// Puts findings into words. Baselines, waivers and snapshots go by a finding's value and file, never by these words.

#include "model/outcome.h"
#include "policy/policy.h"
#include "secrets/redactor.h"

namespace wheelgate {

// Gives each finding its message and advice. The audit's credentials must be hidden already. Minor warnings are marked
// as hidden, unless `shows_minor` is set or the user selected their rule by name. If the packages `are_dependencies`,
// the fixes are for someone who installs them.
void word_findings(Audit& audit, const Policy& policy, const Redactor& redactor, bool shows_minor,
                   bool are_dependencies);

// The Python files whose lines the findings point at, and whose text `package` lacks.
std::set<std::string> files_to_quote(std::span<const Outcome> outcomes, const Package& package);
// Gives those findings their line of source, from the members of `package` whose text was kept.
void quote_source_lines(std::span<Outcome> outcomes, const Package& package);

}  // namespace wheelgate
