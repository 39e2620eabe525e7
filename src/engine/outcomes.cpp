#include "engine/outcomes.h"

#include <algorithm>
#include <numeric>
#include <tuple>
#include <utility>

#include "engine/verbs.h"
#include "policy/query.h"

namespace wheelgate {
namespace {

bool comes_before(const Value& a, const Value& b) {
  if (a.file != b.file) return a.file < b.file;
  if (a.text == b.text) return compare_naturally(a.detail, b.detail) < 0;
  const int order = compare_naturally(a.text, b.text);
  return order != 0 ? order < 0 : a.text < b.text;
}

// A stable sort of the findings themselves would take half their memory again, and move each many times.
void sort_findings(std::vector<Finding>& findings) {
  std::vector<size_t> sources(findings.size());
  std::iota(sources.begin(), sources.end(), size_t{0});
  std::ranges::stable_sort(sources, comes_before, [&](size_t index) -> const Value& { return findings[index].value; });
  for (size_t start = 0; start < sources.size(); ++start) {
    size_t at = start;
    for (; sources[at] != start; at = std::exchange(sources[at], at)) std::swap(findings[at], findings[sources[at]]);
    sources[at] = at;
  }
}

std::string reason_for_warning(const Rule& rule, const Value& value) {
  if (!rule.warn_because.empty()) return rule.warn_because;
  const auto found = std::ranges::find(mitigations(), value.attribute("reason"), &MitigationText::name);
  return std::string(found != mitigations().end() ? found->clause : "it matches the rule's warn-where");
}

// The rule that reports this damage, if the problem is damage and that rule is on.
std::optional<std::string> reporter_of(const Problem& problem, const Policy& policy) {
  const std::string id = problem.stage == Problem::Stage::archive ? "corrupt-archive" : "malformed-binary";
  const bool is_on = std::ranges::contains(policy.selected, id, &Rule::id);
  return problem.kind == ErrorKind::malformed && is_on ? std::optional(id) : std::nullopt;
}

}  // namespace

std::optional<SkipReason> unmet_condition(std::span<const Condition> when, const Identity& identity) {
  for (const auto& [key, filter] : when) {
    const std::vector<std::string> values = identity_values(identity, key);
    const auto is_in = [&](const std::string& value) { return filter.matches(value); };
    const auto is_out = [&](const std::string& value) { return filter.excludes(value); };
    if (std::ranges::any_of(values, is_in) && std::ranges::none_of(values, is_out)) continue;
    return not_applicable(values.front().empty() ? text("the package has no {}", key)
                                                 : text("not for the {} {}", key, values.front()));
  }
  return std::nullopt;
}

void record_skip(Outcome& outcome, const SkipReason& skip_reason) {
  outcome.status = skip_reason.kind == SkipReason::Kind::skipped ? Status::skipped : Status::not_applicable;
  outcome.reason = skip_reason.reason;
}

void record_breaches(Outcome& outcome, const Rule& rule, std::vector<Value> breaches) {
  outcome.findings.reserve(outcome.findings.size() + breaches.size());
  for (Value& value : breaches) outcome.findings.push_back({std::move(value)});
  settle_findings(outcome, rule);
}

void settle_findings(Outcome& outcome, const Rule& rule) {
  std::vector<Finding>& findings = outcome.findings;
  sort_findings(findings);
  const auto key = [](const Value& value) { return std::tie(value.file, value.text, value.detail, value.secret_hash); };
  size_t kept = 0;
  for (size_t i = 0; i < findings.size(); ++i) {
    Finding finding = std::move(findings[i]);
    const bool is_mild = !rule.warn_where.empty() && satisfies(finding.value, rule.warn_where);
    finding.severity = is_mild ? Severity::warning : rule.severity;
    if (finding.severity < rule.severity) finding.lowered_because = reason_for_warning(rule, finding.value);
    if (kept == 0 || key(findings[kept - 1].value) != key(finding.value)) {
      findings[kept++] = std::move(finding);
    } else if (finding.severity > findings[kept - 1].severity) {
      findings[kept - 1] = std::move(finding);
    }
  }
  findings.resize(kept);
  if (outcome.findings.empty()) return;
  outcome.status = Status::failed;
  outcome.severity = std::ranges::max_element(outcome.findings, {}, &Finding::severity)->severity;
}

void record_unread(Outcome& outcome, const Policy& policy, std::span<const UnreadMember> unread) {
  if (unread.empty()) return;
  // `diff` does not run the rules that report damage.
  const bool is_diff = policy.rules.at(outcome.rule).scope() == Scope::change;
  const auto unreported = std::ranges::find_if(
      unread, [&](const UnreadMember& member) { return is_diff || !reporter_of(member.problem, policy); });
  std::set<std::string_view> files;
  for (const UnreadMember& member : unread) files.insert(member.file);
  const std::string others = files.size() > 1 ? text(" (and {} more)", files.size() - 1) : "";
  if (unreported != unread.end()) {
    record_error(outcome, text("could not read {}{}: {}", unreported->file, others, unreported->problem.message));
  } else if (outcome.status != Status::failed && outcome.status != Status::error) {
    const auto& [file, problem] = unread.front();
    record_skip(outcome, skipped(text("could not read {}{}: see {}", file, others, *reporter_of(problem, policy))));
  }
}

void record_reading(Outcome& outcome, const Policy& policy, const Rule& rule, Reading reading) {
  const std::vector<UnreadMember> unread = std::move(reading.unread);
  if (reading.skip_reason) {
    record_skip(outcome, *reading.skip_reason);
  } else {
    record_breaches(outcome, rule, breaches(rule, std::move(reading), {}));
  }
  record_unread(outcome, policy, unread);
}

void record_error(Outcome& outcome, std::string reason) {
  if (outcome.status != Status::failed) outcome.status = Status::error;
  outcome.reason = std::move(reason);
  outcome.is_incomplete = true;
}

}  // namespace wheelgate
