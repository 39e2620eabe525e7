#pragma once

// An audit boiled down for people: repeats folded, and the closing sentence.

#include <string>
#include <vector>

#include <map>
#include "model/outcome.h"
#include "policy/policy.h"

namespace wheelgate {

// The open findings of one rule and severity in one package.
struct Block {
  const Outcome* outcome = nullptr;
  Severity severity = Severity::error;
  std::string_view distribution;     // if it holds only the findings about one installed distribution
  std::vector<const Value*> values;  // by file
  // For each reason why findings are only warnings, the values that it holds for.
  std::map<std::string_view, std::vector<std::string>> reasons;
};

// Blocks that are the same in all of `subjects`, as the first of them has them. Errors come first.
struct Chapter {
  std::vector<std::string> subjects;
  std::vector<Block> blocks;
};

// It may have no values.
Block block_of(const Outcome& outcome, Severity severity);

std::vector<Chapter> fold_findings(const Audit& audit);

// The blocks of all chapters, errors first, for a format whose reader may drop what comes late.
struct FoldedBlock {
  std::vector<std::string> subjects;
  Block block;
};

std::vector<FoldedBlock> blocks_by_severity(const Audit& audit);

// The rule's advice. The rules that have a group speak to whoever builds a package, so an installed one gets other
// advice.
std::string fix_for(const Rule& rule, const Block& block);

// The package's file, or "release NAME VERSION".
std::string subject_of(const Outcome& outcome);

// "Only a warning because ...", as a sentence.
std::string warning_sentence(std::string_view reason);

// "NAME: CAUSE" for each thing that left the audit incomplete.
std::vector<std::string> gaps_of(const Audit& audit);

// "PASSED", "FAILED" or "INCOMPLETE", and what follows the colon.
std::string_view verdict_word(Verdict verdict);
std::string verdict_sentence(const Audit& audit);

}  // namespace wheelgate
