#pragma once

// Groups an audit's findings for people, and shows once what several packages have in common.

#include <span>

#include "model/outcome.h"

namespace wheelgate {

// The open findings of one rule and severity in one package, less the hidden ones.
struct Block {
  const Outcome* outcome = nullptr;
  Severity severity = Severity::error;
  std::string_view distribution;         // if it holds only the findings about one installed distribution
  std::vector<const Finding*> findings;  // by file, then line
  bool is_shared = false;                // it stands for the same block in other packages too
  bool names_vary = false;               // and in those, the files have other suffixes, hashes or versions
};

// Blocks that are the same in all of `subjects`. Errors come first.
struct Chapter {
  std::vector<std::string> subjects;
  std::vector<Block> blocks;
};

// It may have no findings.
Block block_of(const Outcome& outcome, Severity severity);
// Every block of every package, errors first.
std::vector<Block> blocks_of(const Audit& audit);
std::vector<Chapter> fold_findings(const Audit& audit);

// The blocks of all chapters, errors first, for a format whose reader may drop what comes late.
struct FoldedBlock {
  std::vector<std::string> subjects;
  Block block;
};
std::vector<FoldedBlock> blocks_by_severity(const Audit& audit);

// All that a report says of a finding, apart from its file. Two packages' findings are shown as one only if this is
// the same for both, once it has gone through `for_any_python`.
std::string wording_of(const Finding& finding);
// With "_core.*.so" for each name such as "_core.cpython-312-x86_64-linux-gnu.so".
std::string for_any_python(std::string_view words);

// A glob for the file in all builds of a project. `stable` is its `stable_path`.
std::string in_any_build(const std::string& path, const std::string& stable);

// Whether the outcome is about an input of which nothing could be read.
bool is_unreadable(const Audit& audit, const Outcome& outcome);
// The package's file, or "release NAME VERSION".
std::string subject_of(const Outcome& outcome);

}  // namespace wheelgate
