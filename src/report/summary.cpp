#include "report/summary.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <utility>

#include "base/text.h"
#include "engine/judge.h"
#include "facts/fact.h"
#include "report/terminal.h"

namespace wheelgate {
namespace {

struct PackageRow {
  size_t errors = 0;
  size_t warnings = 0;
  std::vector<std::string> rules;  // those with errors first
  std::string_view gap;
};

std::map<std::string, PackageRow> rows_by_subject(const Audit& audit) {
  std::map<std::string, PackageRow> rows;
  for (const Block& block : blocks_of(audit)) {
    PackageRow& row = rows[subject_of(*block.outcome)];
    ++(block.severity == Severity::error ? row.errors : row.warnings);
    if (!std::ranges::contains(row.rules, block.outcome->rule)) row.rules.push_back(block.outcome->rule);
  }
  return rows;
}

// Some rules are left out by the very way in which the user ran the check, which is nothing to worry about.
std::string routine_skip(std::string_view reason, size_t rules, std::string_view where) {
  if (reason == needs_deep().reason)
    return text("note: --deep would download whole files, and check {}{}", count_of(rules, "more rule"), where);
  if (reason != snapshot_skip_reason) return "";
  return "note: snapshots are checked only as a release; the run that writes one checks each package in it";
}

// A line for each reason, since it may name one package's libraries.
std::vector<std::string> skipped_lines(const Audit& audit, bool shows_all) {
  constexpr size_t most_lines = 4;
  std::map<std::string_view, std::pair<std::set<std::string>, std::set<std::string>>> by_reason;
  for (const Outcome& outcome : audit.outcomes) {
    if (outcome.status != Status::skipped || outcome.is_incomplete || is_unreadable(audit, outcome)) continue;
    auto& [rules, packages] = by_reason[outcome.reason];
    rules.insert(outcome.rule);
    if (outcome.package) packages.insert(*outcome.package);
  }
  std::vector<std::string> lines;
  for (const auto& [reason, skip] : by_reason) {
    const auto& [rules, packages] = skip;
    const std::string where = packages.empty() || packages.size() == audit.packages.size() ? ""
                              : packages.size() == 1 ? " in " + *packages.begin()
                                                     : " in " + count_of(packages.size(), "package");
    const std::vector ids(rules.begin(), rules.end());
    const std::string note = shows_all ? "" : routine_skip(reason, ids.size(), where);
    lines.push_back(
        !note.empty() ? note : text("skipped: {}{}: {}", samples_of(ids, shows_all ? ids.size() : 2), where, reason));
  }
  if (shows_all || lines.size() <= most_lines + 1) return lines;
  const size_t rest = lines.size() - most_lines;
  lines.resize(most_lines);
  lines.push_back(text("skipped: more rules, for {} other reasons; --all lists them", rest));
  return lines;
}

// Each rule is counted once, under the worst that became of it in any package.
std::string rule_counts(const Audit& audit) {
  static constexpr std::array worst_last = {Status::not_applicable, Status::passed, Status::skipped, Status::error,
                                            Status::failed};
  const auto rank = [](Status status) { return std::ranges::find(worst_last, status); };
  std::map<std::string_view, Status> worst;
  for (const Outcome& outcome : audit.outcomes) {
    if (is_unreadable(audit, outcome)) continue;
    Status& status = worst.try_emplace(outcome.rule, outcome.status).first->second;
    if (rank(outcome.status) > rank(status)) status = outcome.status;
  }
  std::map<Status, size_t> counts;
  for (const auto& [id, status] : worst) ++counts[status];
  return text("checked: {} passed, and {} did not apply", count_of(counts[Status::passed], "rule"),
              counts[Status::not_applicable]);
}

void add_unprinted(const Audit& audit, std::vector<std::string>& lines) {
  std::map<State, size_t> counts;
  size_t hidden = 0;
  std::set<std::string> hidden_rules;
  for (const Outcome& outcome : audit.outcomes) {
    for (const Finding& finding : outcome.findings) ++counts[finding.state];
    const auto is_hidden = [](const Finding& finding) { return finding.is_hidden && finding.state == State::open; };
    if (std::ranges::none_of(outcome.findings, is_hidden)) continue;
    ++hidden;
    hidden_rules.insert(outcome.rule);
  }
  std::vector<std::string> accepted;
  if (counts[State::waived] > 0) accepted.push_back(count_of(counts[State::waived], "finding") + " waived");
  if (counts[State::known] > 0) accepted.push_back(count_of(counts[State::known], "finding") + " in the baseline");
  if (!accepted.empty()) lines.push_back("accepted: " + join(accepted, ", "));
  if (hidden > 0) {
    lines.push_back(text("hidden: {} ({}); --all shows {}", count_of(hidden, "minor warning"),
                         samples_of(std::vector(hidden_rules.begin(), hidden_rules.end())),
                         hidden > 1 ? "them" : "it"));
  }
}

// An environment or an image holds many packages, so it is not counted as one.
std::string count_inputs(const Audit& audit) {
  std::set<std::string_view> nouns;
  for (const PackageEntry& entry : audit.packages) {
    const PackageFormat format = entry.identity.format;
    nouns.insert(format == PackageFormat::environment ? "environment"
                 : format == PackageFormat::image     ? "image"
                                                      : "package");
  }
  return count_of(audit.packages.size(), nouns.size() == 1 ? *nouns.begin() : "input");
}

std::string counts_sentence(const Audit& audit) {
  PackageRow total;
  const std::map<std::string, PackageRow> rows = rows_by_subject(audit);
  for (const auto& [subject, row] : rows) {
    total.errors += row.errors;
    total.warnings += row.warnings;
  }
  std::vector<std::string> found;
  if (total.errors > 0) found.push_back(count_of(total.errors, "error"));
  if (total.warnings > 0) found.push_back(count_of(total.warnings, "warning"));
  const auto has_row = [&](const PackageEntry& entry) { return rows.contains(entry.identity.file); };
  const auto affected = static_cast<size_t>(std::ranges::count_if(audit.packages, has_row));
  // A finding about a release is about all of its packages.
  const bool is_part = affected == rows.size() && affected > 0 && affected < audit.packages.size();
  return text("{} in {}{}.", found.empty() ? "No problems found" : join(found, " and "),
              is_part ? text("{} of ", affected) : "", count_inputs(audit));
}

}  // namespace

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

std::vector<std::string> table_by_package(const Audit& audit, bool shows_all) {
  constexpr size_t fewest_packages = 3;
  constexpr size_t most_clean_rows = 10;
  constexpr size_t widest_name = 120;
  if (audit.packages.size() < fewest_packages) return {};
  std::map<std::string, PackageRow> rows = rows_by_subject(audit);
  for (const Outcome& outcome : audit.outcomes) {
    if (outcome.is_incomplete)
      rows[subject_of(outcome)].gap = is_unreadable(audit, outcome) ? "(could not be read)" : "(not fully checked)";
  }
  if (rows.empty()) return {};
  std::vector<std::pair<std::string, PackageRow>> table(rows.begin(), rows.end());
  std::ranges::stable_sort(table, {}, [](const auto& entry) { return entry.second.errors == 0; });
  const size_t with_findings = table.size();
  for (const PackageEntry& entry : audit.packages) {
    if (!rows.contains(entry.identity.file)) table.emplace_back(entry.identity.file, PackageRow());
  }
  const size_t clean = table.size() - with_findings;
  const bool omits_clean = !shows_all && clean > most_clean_rows;
  if (omits_clean) table.resize(with_findings);
  size_t width = 0;
  for (auto& [name, row] : table) {
    name = printable(name);
    width = std::max(width, std::min(name.size(), widest_name));
  }
  std::vector<std::string> lines{text("{:{}}  errors  warnings  rules", "package", width)};
  for (auto& [name, row] : table) {
    const std::string rules = samples_of(row.rules, shows_all ? row.rules.size() : 2);
    const std::string line = text("{:{}}  {:6}  {:8}  {}{}{}", name, width, row.errors, row.warnings, rules,
                                  rules.empty() ? "" : " ", row.gap);
    lines.push_back(line.substr(0, line.find_last_not_of(' ') + 1));
  }
  if (omits_clean) lines.push_back(text("and {} packages with no problems", clean));
  return lines;
}

std::vector<std::string> closing_lines(const Audit& audit, bool shows_all) {
  std::vector<std::string> lines;
  if (shows_all && !audit.packages.empty()) lines.push_back(rule_counts(audit));
  add_unprinted(audit, lines);
  lines.append_range(skipped_lines(audit, shows_all));
  return lines;
}

std::string_view verdict_word(Verdict verdict) {
  return std::array{"PASSED", "FAILED", "INCOMPLETE"}[std::to_underlying(verdict)];
}

std::string verdict_sentence(const Audit& audit) {
  std::vector<std::string> sentences;
  const auto targets = static_cast<size_t>(std::ranges::count_if(audit.errors, &InputError::is_target));
  if (audit.errors.size() > targets)
    sentences.push_back(count_of(audit.errors.size() - targets, "input") + " could not be read.");
  if (targets > 0) sentences.push_back(text("No input is for {}.", count_of(targets, "target")));
  std::set<std::string_view> unfinished;
  for (const Outcome& outcome : audit.outcomes) {
    if (outcome.is_incomplete && !is_unreadable(audit, outcome)) unfinished.insert(outcome.rule);
  }
  if (!unfinished.empty()) sentences.push_back(count_of(unfinished.size(), "rule") + " could not finish.");
  if (!audit.packages.empty()) sentences.push_back(counts_sentence(audit));
  return join(sentences, " ");
}

}  // namespace wheelgate
