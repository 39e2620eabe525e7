#include "report/summary.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <utility>

#include "base/text.h"
#include "engine/acceptance.h"

namespace wheelgate {
namespace {

// The errors of a concluded audit are sorted.
bool is_unreadable(const Audit& audit, const Outcome& outcome) {
  return outcome.package && std::ranges::binary_search(audit.errors, *outcome.package, {}, &InputError::input);
}

bool is_open(const Finding& finding, Severity severity) {
  return finding.state == State::open && finding.severity == severity;
}

void add_to(Block& block, const Finding& finding) {
  block.values.push_back(&finding.value);
  if (!finding.lowered_because.empty()) block.reasons[finding.lowered_because].push_back(finding.value.text);
}

std::vector<Block> blocks_of(const Audit& audit) {
  std::vector<Block> blocks;
  for (const Severity severity : {Severity::error, Severity::warning}) {
    for (const Outcome& outcome : audit.outcomes) {
      if (is_unreadable(audit, outcome)) continue;
      std::map<std::string_view, Block> by_distribution;
      for (const Finding& finding : outcome.findings) {
        if (!is_open(finding, severity)) continue;
        add_to(
            by_distribution.try_emplace(finding.distribution, &outcome, severity, finding.distribution).first->second,
            finding);
      }
      for (auto& [distribution, block] : by_distribution) blocks.push_back(std::move(block));
    }
  }
  return blocks;
}

// Equal for the same finding in two builds of a project.
std::string fingerprint(const Block& block, const Identity& identity) {
  std::string key = text("{} {}", block.outcome->rule, to_string(block.severity));
  const std::string* file = nullptr;
  for (const Value* value : block.values) {
    if (file == nullptr || *file != value->file) key.append("\n").append(stable_path(value->file, identity));
    file = &value->file;
    key.append(1, '\0').append(value->text);
  }
  return key;
}

std::string skipped_part(const Audit& audit, const std::set<std::string>& rules) {
  std::map<std::string, std::vector<std::string>> by_reason;
  std::set<std::string> listed;
  for (const Outcome& outcome : audit.outcomes) {
    if (outcome.status == Status::skipped && rules.contains(outcome.rule) && listed.insert(outcome.rule).second) {
      by_reason[outcome.reason].push_back(outcome.rule);
    }
  }
  std::vector<std::string> parts;
  parts.reserve(by_reason.size());
  for (const auto& [reason, ids] : by_reason) parts.push_back(text("{} {}", samples_of(ids), reason));
  return text("{} skipped ({})", rules.size(), join(parts, "; "));
}

// Each rule is counted once, under the worst that became of it in any package.
std::string rule_counts(const Audit& audit) {
  static constexpr std::array worst_last = {Status::not_applicable, Status::passed, Status::skipped, Status::error,
                                            Status::failed};
  const auto rank = [](Status status) { return std::ranges::find(worst_last, status); };
  std::map<std::string, Status> worst;
  for (const Outcome& outcome : audit.outcomes) {
    if (is_unreadable(audit, outcome)) continue;
    Status& status = worst.try_emplace(outcome.rule, outcome.status).first->second;
    if (rank(outcome.status) > rank(status)) status = outcome.status;
  }
  std::map<Status, std::set<std::string>> rules;
  for (const auto& [id, status] : worst) rules[status].insert(id);
  std::vector<std::string> parts{count_of(rules[Status::passed].size(), "rule") + " passed"};
  if (const size_t count = rules[Status::not_applicable].size()) parts.push_back(text("{} did not apply", count));
  if (const size_t count = rules[Status::error].size()) parts.push_back(text("{} could not finish", count));
  if (!rules[Status::skipped].empty()) parts.push_back(skipped_part(audit, rules[Status::skipped]));
  return join(parts, ", ");
}

std::string accepted_counts(const Audit& audit) {
  std::map<State, size_t> counts;
  for (const Outcome& outcome : audit.outcomes) {
    for (const Finding& finding : outcome.findings) ++counts[finding.state];
  }
  std::vector<std::string> parts;
  if (counts[State::waived] > 0) parts.push_back(count_of(counts[State::waived], "value") + " waived");
  if (counts[State::known] > 0) parts.push_back(count_of(counts[State::known], "value") + " in the baseline");
  return join(parts, ", ");
}

}  // namespace

Block block_of(const Outcome& outcome, Severity severity) {
  Block block{&outcome, severity};
  for (const Finding& finding : outcome.findings) {
    if (is_open(finding, severity)) add_to(block, finding);
  }
  return block;
}

std::vector<Chapter> fold_findings(const Audit& audit) {
  const Identities identities(audit);
  std::vector<Chapter> single;  // one block each
  std::map<std::string, size_t> seen;
  for (Block& block : blocks_of(audit)) {
    const Identity identity = block.outcome->package ? identities.behind(*block.outcome) : Identity();
    const auto [place, is_new] = seen.try_emplace(fingerprint(block, identity), single.size());
    const std::string subject =
        subject_of(*block.outcome) + (block.distribution.empty() ? "" : text(": {}", block.distribution));
    if (is_new) single.push_back({.blocks = {std::move(block)}});
    single[place->second].subjects.push_back(subject);
  }
  std::map<std::pair<bool, std::vector<std::string>>, std::vector<Block>> by_subjects;
  for (Chapter& chapter : single) {
    by_subjects[{!chapter.blocks[0].outcome->package, chapter.subjects}].push_back(std::move(chapter.blocks[0]));
  }
  std::vector<Chapter> chapters;
  chapters.reserve(by_subjects.size());
  for (auto& [key, blocks] : by_subjects) chapters.push_back({key.second, std::move(blocks)});
  return chapters;
}

std::string fix_for(const Rule& rule, const Block& block) {
  if (block.distribution.empty() || rule.group == "Sets" || rule.group.empty()) return rule.fix;
  return text(
      "The fault came with {}. Reinstall it, or try another version. If the fault stays, tell its maintainers, and "
      "waive the finding if you do not use that part.",
      block.distribution);
}

std::string subject_of(const Outcome& outcome) {
  if (outcome.package) return *outcome.package;
  return outcome.release.empty() ? "packages with no name or version" : "release " + outcome.release;
}

std::string warning_sentence(std::string_view reason) { return text("Only a warning because {}.", reason); }

std::vector<std::string> gaps_of(const Audit& audit) {
  std::vector<std::string> gaps;
  gaps.reserve(audit.errors.size());
  for (const InputError& error : audit.errors) gaps.push_back(text("{}: {}", error.input, error.message));
  std::map<std::pair<std::string, std::string>, std::vector<std::string>> rules;
  for (const Outcome& outcome : audit.outcomes) {
    if (!outcome.is_incomplete || is_unreadable(audit, outcome)) continue;
    rules[{subject_of(outcome), outcome.reason}].push_back(outcome.rule);
  }
  for (const auto& [gap, ids] : rules) gaps.push_back(text("{}: {} ({})", gap.first, gap.second, samples_of(ids)));
  if (gaps.empty() && audit.packages.empty()) gaps.emplace_back("no package was audited");
  return gaps;
}

std::vector<FoldedBlock> blocks_by_severity(const Audit& audit) {
  std::vector<FoldedBlock> entries;
  for (Chapter& chapter : fold_findings(audit)) {
    for (Block& block : chapter.blocks) entries.push_back({chapter.subjects, std::move(block)});
  }
  std::ranges::stable_sort(entries, std::greater(), [](const FoldedBlock& entry) { return entry.block.severity; });
  return entries;
}

std::string_view verdict_word(Verdict verdict) {
  return std::array{"PASSED", "FAILED", "INCOMPLETE"}[std::to_underlying(verdict)];
}

std::string verdict_sentence(const Audit& audit) {
  std::map<Severity, size_t> counts;
  for (const Chapter& chapter : fold_findings(audit)) {
    for (const Block& block : chapter.blocks) ++counts[block.severity];
  }
  std::vector<std::string> found;
  for (const Severity severity : {Severity::error, Severity::warning}) {
    if (counts[severity] > 0) found.push_back(count_of(counts[severity], to_string(severity)));
  }
  std::vector<std::string> sentences;
  const auto targets = static_cast<size_t>(std::ranges::count_if(audit.errors, &InputError::is_target));
  if (audit.errors.size() > targets)
    sentences.push_back(count_of(audit.errors.size() - targets, "input") + " could not be read.");
  if (targets > 0) sentences.push_back(text("No input is for {}.", count_of(targets, "target")));
  if (!audit.packages.empty()) {
    sentences.push_back(text("{} in {}.", found.empty() ? "0 findings" : join(found, " and "),
                             count_of(audit.packages.size(), "package")));
    if (const std::string accepted = accepted_counts(audit); !accepted.empty()) sentences.push_back(accepted + ".");
    sentences.push_back(rule_counts(audit) + ".");
  }
  return join(sentences, " ");
}

}  // namespace wheelgate
