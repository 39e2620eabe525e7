#pragma once

// An audit boiled down for people: the table by package, what was left out, and the verdict.

#include "model/outcome.h"
#include "report/folding.h"

namespace wheelgate {

// "Only a warning because ...", as a sentence.
std::string warning_sentence(std::string_view reason);

// "NAME: CAUSE" for each thing that left the audit incomplete.
std::vector<std::string> gaps_of(const Audit& audit);

// Printable lines, with a heading. There are none for fewer than three packages, or if there is nothing to report.
std::vector<std::string> table_by_package(const Audit& audit, bool shows_all);

// The lines above the verdict: "skipped: ...", "accepted: ..." and "hidden: ...". They are not yet printable.
std::vector<std::string> closing_lines(const Audit& audit, bool shows_all);

// "PASSED", "FAILED" or "INCOMPLETE", and what follows the colon. Each rule that fails counts once for each package.
std::string_view verdict_word(Verdict verdict);
std::string verdict_sentence(const Audit& audit);

}  // namespace wheelgate
