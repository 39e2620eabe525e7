#include "engine/judge.h"

#include <algorithm>
#include <tuple>

#include "analysis/distributions.h"
#include "base/text.h"
#include "engine/outcomes.h"
#include "engine/verbs.h"

namespace wheelgate {
namespace {

// The sources of the rule's fact, if each names its files and none found any.
std::vector<Value> unmatched_sources(const Rule& rule, const Reading& reading) {
  if (rule.if_present || reading.skip_reason || !reading.files.empty() || reading.subject.empty()) return {};
  if (!reading.unread.empty() || !rule.query.files.included().empty()) return {};
  std::vector<Value> values;
  for (const Derivation& derivation : rule.query.fact->derivations) {
    if (derivation.source.files.included().empty()) return {};
    values.append_range(unmatched_files({.query = derivation.source}, reading));
  }
  return values;
}

// Why there is nothing to judge, if that is so and the rule allows it.
std::optional<SkipReason> nothing_to_judge(const Rule& rule, const Reading& reading, const Reading& other) {
  if (reading.skip_reason) return reading.skip_reason;
  if (other.is_skipped()) return other.skip_reason;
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
  Reading reading;
  try {
    reader.read_into(reading, rule.query, rule.wanted(), keep_breaches(rule));
  } catch (const Error&) {
    // Each symbol breaks such a rule by itself, so those that were found before a limit stand.
    if (is_numerous(rule.query) && judges_each_value(rule)) record_breaches(outcome, rule, std::move(reading.values));
    throw;
  }
  const Reading other = rule.verb == Verb::equals ? reader.read(rule.other) : Reading();
  std::vector<UnreadMember> unread = reading.unread;
  unread.append_range(other.unread);
  if (std::vector<Value> sources = unmatched_sources(rule, reading); !sources.empty()) {
    record_breaches(outcome, rule, std::move(sources));
  } else if (const std::optional<SkipReason> skip_reason = nothing_to_judge(rule, reading, other)) {
    record_skip(outcome, *skip_reason);
  } else if (rule.query.files.included().empty() || !reading.files.empty()) {
    record_breaches(outcome, rule, breaches(rule, std::move(reading), other));
  } else if (unread.empty()) {
    record_breaches(outcome, rule, unmatched_files(rule, reading));
  }
  record_unread(outcome, policy, unread);
}

std::vector<Outcome> for_package_rules(std::span<const Rule* const> rules, const std::string& package,
                                       const std::function<void(Outcome&, const Rule&)>& judge) {
  std::vector<Outcome> outcomes;
  for (const Rule* rule : rules) {
    if (rule->scope() != Scope::package) continue;
    judge(outcomes.emplace_back(Outcome{.rule = rule->id, .package = package, .severity = rule->severity}), *rule);
  }
  return outcomes;
}

// An outcome's status and severity speak of its open findings.
void settle(Outcome& outcome) {
  std::optional<Severity> worst;
  for (const Finding& finding : outcome.findings) {
    if (finding.state == State::open) worst = std::max(worst, std::optional(finding.severity));
  }
  if (worst) outcome.severity = *worst;
  if (!worst && outcome.status == Status::failed)
    outcome.status = outcome.is_incomplete ? Status::error : Status::passed;
}

}  // namespace

std::vector<Outcome> judge_package(const Policy& policy, std::span<const Rule* const> rules, const Identity& identity,
                                   const FactReader& reader) {
  return for_package_rules(rules, identity.file, [&](Outcome& outcome, const Rule& rule) {
    if (const auto skip_reason = unmet_condition(rule.when, identity)) return record_skip(outcome, *skip_reason);
    try {
      apply_rule(outcome, policy, rule, reader);
      for (Finding& finding : outcome.findings) {
        if (const Distribution* owner = owner_of(reader.analysis(), finding.value.file))
          finding.distribution = owner->title();
      }
    } catch (const Error& error) {
      record_error(outcome, error.what());
    }
  });
}

bool has_judged_anything(const Policy& policy, const Package& package, std::span<const Outcome> outcomes) {
  const auto is_software = [](const Member& member) {
    return member.content >= Content::binary || member.python || !member.head.empty() || member.text || member.problem;
  };
  const auto has_looked = [&](const Outcome& outcome) {
    if (outcome.is_incomplete || (outcome.status == Status::failed && outcome.severity == Severity::error)) return true;
    const Rule& rule = policy.rules.at(outcome.rule);
    const bool is_pointed = policy.demanded.contains(rule.id) || !rule.query.files.included().empty() ||
                            rule.verb == Verb::require || rule.query.fact->name == "line";
    return is_pointed && (outcome.status == Status::passed || outcome.status == Status::failed);
  };
  return std::ranges::any_of(package.members, is_software) || std::ranges::any_of(outcomes, has_looked);
}

std::vector<Outcome> judge_unreadable(std::span<const Rule* const> rules, const std::string& input,
                                      const Error& error) {
  return for_package_rules(rules, input, [&](Outcome& outcome, const Rule& rule) {
    if (rule.id == "corrupt-archive" && error.kind() == ErrorKind::malformed) {
      record_breaches(outcome, rule, {{.text = "unreadable", .detail = error.what()}});
    }
    record_error(outcome, error.what());
  });
}

std::vector<Outcome> judge_snapshot(std::span<const Rule* const> rules, const Identity& identity) {
  return for_package_rules(rules, identity.file, [&](Outcome& outcome, const Rule& rule) {
    record_skip(outcome, unmet_condition(rule.when, identity).value_or(skipped(snapshot_skip_reason)));
  });
}

std::vector<Attribute> remarks_on(const Identity& identity, const FactReader& reader) {
  const auto is_plain = [](const std::string& tag) { return tag.starts_with("linux_"); };
  if (identity.platforms.empty() || !std::ranges::all_of(identity.platforms, is_plain)) return {};
  Reading earned;
  try {
    earned = reader.read("earned-tag");
  } catch (const Error&) {
    return {};  // a remark decides nothing, and must not cost the package its outcomes
  }
  if (earned.values.empty() || !earned.unread.empty()) return {};
  const Value& tag = earned.values.front();
  return {{"earned-tag", tag.detail.empty() ? tag.text : text("{} ({})", tag.text, tag.detail)}};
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
    settle(outcome);
    outcome.is_incomplete |= outcome.status == Status::skipped && policy.demanded.contains(outcome.rule);
    is_incomplete |= outcome.is_incomplete;
    has_failed |= std::ranges::any_of(outcome.findings, [&](const Finding& finding) {
      return finding.state == State::open && finding.severity >= fail_on;
    });
  }
  audit.verdict = is_incomplete ? Verdict::incomplete : has_failed ? Verdict::fail : Verdict::pass;
}

void require_inputs_for_targets(Audit& audit, const Policy& policy, std::span<const FactSummary> summaries) {
  if (summaries.empty()) return;
  for (const std::string& target : policy.targets) {
    const auto serves = [&](const FactSummary& summary) {
      const auto served = summary.readings.find(target_query(policy).key);
      return served != summary.readings.end() && std::ranges::contains(served->second.values, target, &Value::text);
    };
    if (std::ranges::any_of(summaries, serves)) continue;
    const std::string message = "no input is built for this target, so nothing was checked against it";
    if (audit.verdict == Verdict::fail) {
      audit.notices.push_back(text("--target {}: {}", target, message));
    } else {
      audit.errors.push_back({"--target " + target, message, true});
      audit.verdict = Verdict::incomplete;
    }
  }
  std::ranges::stable_sort(audit.errors, {}, &InputError::input);
}

Query target_query(const Policy& policy) { return whole_fact(policy.facts.at("target")); }

}  // namespace wheelgate
