#include "engine/change.h"

#include <algorithm>

#include "engine/order.h"
#include "engine/outcomes.h"
#include "engine/pairing.h"
#include "engine/release.h"
#include "engine/verbs.h"
#include "model/name.h"

namespace wheelgate {
namespace {

bool exceeds(const Allowance& allowance, uint64_t amount, uint64_t base) {
  return amount > allowance.amount && static_cast<double>(amount) * 100 > allowance.percent * static_cast<double>(base);
}

std::vector<Value> grown_values(const Rule& rule, const Pair& pair) {
  const ValueType type = rule.query.fact->type;
  std::vector<Value> grown;
  for (const auto& [file, before, after] : compare_amounts(pair, rule.query)) {
    if (!before || after <= before || !exceeds(rule.allowance, *after - *before, *before)) continue;
    const std::string share = *before == 0 ? "" : text(" (+{}%)", (*after - *before) * 100 / *before);
    grown.push_back({.text = file.empty() ? rule.query.fact->name : file,
                     .file = file,
                     .detail = text("grew from {} to {}{}", for_people(type, std::to_string(*before)),
                                    for_people(type, std::to_string(*after)), share)});
  }
  return grown;
}

// The findings are made in place, as there may be a million.
void record_changes(Outcome& outcome, const Rule& rule, const Pair& pair) {
  if (rule.change == Change::growth) return record_breaches(outcome, rule, grown_values(rule, pair));
  const Delta delta = compare_values(pair, rule.query, rule.pools_files);
  const bool is_added = rule.change == Change::added;
  const std::vector<size_t>& changed = is_added ? delta.added : delta.removed;
  const size_t made_up = rule.change == Change::shrink ? std::min(delta.added.size(), delta.removed.size()) : 0;
  if (rule.verb == Verb::max && !exceeds(rule.allowance, changed.size() - made_up, delta.count_before)) return;
  std::vector<Finding>& findings = outcome.findings;
  findings.reserve(changed.size());
  const size_t with_attributes = findings_with_attributes(rule);
  each_value_at((is_added ? pair.after : pair.before)->at(rule.query), changed, [&](size_t, const Value& value) {
    if (judges_each_value(rule) && !is_breach(rule, value)) return;
    Value copy = value;
    if (findings.size() >= with_attributes) copy.attributes = std::vector<Attribute>();
    findings.push_back({std::move(copy)});
  });
  settle_findings(outcome, rule);
  if (rule.verb != Verb::max) return;
  findings.front().value.notes.push_back(text("of {} in {}, {} are gone and {} are new", delta.count_before,
                                              pair.before->identity.file, delta.removed.size(), delta.added.size()));
}

void judge_pair(Outcome& outcome, const Policy& policy, const Rule& rule, const Pair& pair) {
  if (const auto skip_reason = unmet_condition(rule.when, pair.after->identity))
    return record_skip(outcome, *skip_reason);
  if (pair.before == nullptr) return record_skip(outcome, not_applicable("the old release has no package like it"));
  const Reading& before = pair.before->at(rule.query);
  const Reading& after = pair.after->at(rule.query);
  const bool selects_nothing = !rule.query.files.included().empty() && before.files.empty() && after.files.empty();
  if (before.is_skipped() || after.is_skipped()) {
    record_skip(outcome, *(before.is_skipped() ? before : after).skip_reason);
  } else if (after.skip_reason && (before.skip_reason || rule.change == Change::growth)) {
    record_skip(outcome, *after.skip_reason);
  } else if (selects_nothing && !rule.if_present) {
    record_breaches(outcome, rule, unmatched_files(rule, after));
  } else if (!before.has_values() && !after.has_values()) {
    record_skip(outcome, not_applicable(text("neither package has any {}", rule.query.fact->name)));
  } else {
    record_changes(outcome, rule, pair);
  }
  record_unread(outcome, policy, before.unread);
  record_unread(outcome, policy, after.unread);
}

// Whether one is from a snapshot that an earlier wheelgate wrote, without a built-in fact that `fact` uses.
bool predates(const FactSummaries& summaries, const FactDefinition& fact) {
  return std::ranges::any_of(fact.uses, [&](const FactDefinition* used) {
    const std::string key = whole_fact(*used).key;
    return used->builtin != nullptr &&
           std::ranges::any_of(summaries, [&](const FactSummary* summary) { return !summary->readings.contains(key); });
  });
}

void judge_change_fact(Outcome& outcome, const Policy& policy, const Rule& rule, const FactSummaries& before,
                       const FactSummaries& after) {
  if (predates(before, *rule.query.fact) || predates(after, *rule.query.fact))
    return record_skip(outcome, skipped("needs snapshots that were written with this rule"));
  Reading reading;
  ChangeContext context{release_context(policy, *rule.query.fact, before, reading),
                        release_context(policy, *rule.query.fact, after, reading)};
  std::map<const FactSummary*, const ReleasePackage*> old_packages;
  std::map<const FactSummary*, const ReleasePackage*> new_packages;
  for (size_t i = 0; i < before.size(); ++i) old_packages[before[i]] = &context.before.packages[i];
  for (size_t i = 0; i < after.size(); ++i) new_packages[after[i]] = &context.after.packages[i];
  for (const Pair& pair : pair_packages(before, after)) {
    if (pair.before != nullptr) context.pairs.emplace_back(old_packages[pair.before], new_packages[pair.after]);
  }
  Sink sink = sink_into(reading, rule.query, {}, keep_breaches(rule));
  if (before.empty()) reading.skip_reason = not_applicable("no old package of this project is for this rule");
  if (!reading.skip_reason)
    Effort().run([&] { reading.skip_reason = rule.query.fact->builtin->of_change(context, sink); });
  record_reading(outcome, policy, rule, std::move(reading));
}

struct Sides {
  FactSummaries before;
  FactSummaries after;
};

// One project's wheel must not make up for the one that another lost. One package on each side is always a pair.
std::map<std::string, Sides> projects_of(const FactSummaries& before, const FactSummaries& after) {
  if (before.size() == 1 && after.size() == 1) return {{"", {before, after}}};
  std::map<std::string, Sides> projects;
  for (const FactSummary* summary : after) projects[normalize_name(summary->identity.name)].after.push_back(summary);
  for (const FactSummary* summary : before) {
    const auto project = projects.find(normalize_name(summary->identity.name));
    if (project != projects.end()) project->second.before.push_back(summary);
  }
  return projects;
}

}  // namespace

std::vector<Outcome> judge_changes(const Policy& policy, std::span<const Rule* const> rules,
                                   const FactSummaries& before, const FactSummaries& after) {
  std::vector<Outcome> outcomes;
  const auto judge = [&](Outcome outcome, const std::function<void(Outcome&)>& apply) {
    try {
      apply(outcome);
    } catch (const Error& error) {
      record_error(outcome, error.what());
    }
    outcomes.push_back(std::move(outcome));
  };
  const std::vector<Pair> pairs = pair_packages(before, after);
  for (const Rule* rule : rules) {
    if (rule->query.fact->scope() == Scope::change) {
      for (const auto& [name, sides] : projects_of(before, after)) {
        judge({.rule = rule->id, .release = release_of(sides.after.front()->identity), .severity = rule->severity},
              [&](Outcome& outcome) {
                judge_change_fact(outcome, policy, *rule, admitted_by(*rule, sides.before),
                                  admitted_by(*rule, sides.after));
              });
      }
    } else if (rule->scope() == Scope::change) {
      for (const Pair& pair : pairs) {
        judge({.rule = rule->id, .package = pair.after->identity.file, .severity = rule->severity},
              [&](Outcome& outcome) { judge_pair(outcome, policy, *rule, pair); });
      }
    }
  }
  return outcomes;
}

}  // namespace wheelgate
