#pragma once

// What judging a package and judging a release share: from readings and breaches to an Outcome.

#include "engine/reading.h"

namespace wheelgate {

// Why `when` leaves the package out, if it does.
std::optional<SkipReason> unmet_condition(std::span<const Condition> when, const Identity& identity);

void record_skip(Outcome& outcome, const SkipReason& skip_reason);

// Sorts the breaches into findings and sets the status and severity.
void record_breaches(Outcome& outcome, const Rule& rule, std::vector<Value> breaches);
// The same, for breaches that are already the values of `outcome.findings`.
void settle_findings(Outcome& outcome, const Rule& rule);

// An outcome never passes over a member that was not read. Call it last.
void record_unread(Outcome& outcome, const Policy& policy, std::span<const UnreadMember> unread);

// Records the skip reason or the breaches, and the unread members, of a fact about a release or a change.
void record_reading(Outcome& outcome, const Policy& policy, const Rule& rule, Reading reading);

// Makes the audit incomplete. What the rule has found stays.
void record_error(Outcome& outcome, std::string reason);

}  // namespace wheelgate
