#include "engine/judge.h"

#include <algorithm>

#include "base/text.h"
#include "engine/outcomes.h"
#include "engine/verbs.h"

namespace wheelgate {
namespace {

std::vector<Value> unmatched_files(const Rule& rule, const Reading& reading) {
  std::vector<Value> values;
  for (const Pattern& pattern : rule.query.files.included()) {
    values.push_back({.text = pattern.source(),
                      .detail = text("selects no {}; correct 'files', or set if-present = true",
                                     reading.subject.empty() ? "file" : reading.subject)});
  }
  return values;
}

// Why there is nothing to judge, if that is so and the rule allows it.
std::optional<Excuse> nothing_to_judge(const Rule& rule, const Reading& reading, const Reading& other) {
  if (reading.excuse) return reading.excuse;
  if (other.excuse && other.excuse->kind == Excuse::Kind::skipped) return other.excuse;
  const bool names_files = !rule.query.files.included().empty();
  const bool needs_values = rule.verb == Verb::require || rule.verb == Verb::equals;
  if (names_files && reading.files.empty() && rule.if_present) return not_applicable("'files' selects nothing");
  if (!names_files && reading.files.empty() && !reading.subject.empty() && (rule.if_present || !needs_values)) {
    return not_applicable(text("no {} that it applies to", reading.subject));
  }
  if (rule.verb == Verb::equals && rule.if_present && (reading.values.empty() || other.values.empty())) {
    return not_applicable(text("no {}", (reading.values.empty() ? rule.query : rule.other).fact->name));
  }
  return std::nullopt;
}

void apply_rule(Outcome& outcome, const Policy& policy, const Rule& rule, const FactReader& reader) {
  Reading reading = reader.read(rule.query, rule.wanted());
  const Reading other = rule.verb == Verb::equals ? reader.read(rule.other) : Reading();
  std::vector<UnreadMember> unread = reading.unread;
  unread.append_range(other.unread);
  if (const std::optional<Excuse> excuse = nothing_to_judge(rule, reading, other)) {
    record_excuse(outcome, *excuse);
  } else if (rule.query.files.included().empty() || !reading.files.empty()) {
    record_breaches(outcome, rule, breaches(rule, std::move(reading), other));
  } else if (unread.empty()) {
    record_breaches(outcome, rule, unmatched_files(rule, reading));
  }
  record_unread(outcome, policy, unread);
}

}  // namespace

Judgement judge_package(const Policy& policy, std::span<const Rule* const> rules, const Identity& identity,
                        const FactReader& reader) {
  Judgement judgement{.digest = {.identity = identity}};
  for (const Rule* rule : rules) {
    Outcome outcome{.rule = rule->id, .package = identity.file, .severity = rule->severity};
    const std::optional<Excuse> excuse = unmet_condition(*rule, identity);
    try {
      if (rule->is_about_release()) {
        if (!excuse) judgement.digest.readings.emplace(rule->query.key, reader.read(rule->query));
        continue;
      }
      if (excuse) {
        record_excuse(outcome, *excuse);
      } else {
        apply_rule(outcome, policy, *rule, reader);
      }
    } catch (const Error& error) {
      record_error(outcome, error.what());
    }
    judgement.outcomes.push_back(std::move(outcome));
  }
  return judgement;
}

std::vector<Outcome> judge_unreadable(const Policy& policy, const std::string& input, const Error& error) {
  std::vector<Outcome> outcomes;
  for (const Rule* rule : policy.selected) {
    if (rule->is_about_release()) continue;
    Outcome& outcome = outcomes.emplace_back(Outcome{.rule = rule->id, .package = input, .severity = rule->severity});
    if (rule->id == "corrupt-archive" && error.kind() == ErrorKind::malformed) {
      record_breaches(outcome, *rule, {{.text = "unreadable", .detail = error.what()}});
    }
    record_error(outcome, error.what());
  }
  return outcomes;
}

void conclude(Audit& audit, const Policy& policy, Severity fail_on) {
  std::ranges::stable_sort(audit.packages, {}, [](const PackageEntry& entry) -> auto& { return entry.identity.file; });
  std::ranges::stable_sort(audit.errors, {}, &InputError::input);
  std::ranges::stable_sort(audit.outcomes, {}, [](const Outcome& outcome) {
    return std::tuple<bool, const std::string&, const std::string&>(
        !outcome.package, outcome.package ? *outcome.package : outcome.release, outcome.rule);
  });
  bool is_incomplete = !audit.errors.empty() || audit.packages.empty();
  bool has_failed = false;
  for (Outcome& outcome : audit.outcomes) {
    outcome.is_incomplete |= outcome.status == Status::skipped && policy.demanded.contains(outcome.rule);
    is_incomplete |= outcome.is_incomplete;
    has_failed |= std::ranges::any_of(outcome.findings, [&](const Finding& finding) {
      return finding.state == State::open && finding.severity >= fail_on;
    });
  }
  audit.verdict = is_incomplete ? Verdict::incomplete : has_failed ? Verdict::fail : Verdict::pass;
}

}  // namespace wheelgate
