#include "engine/release.h"

#include "engine/outcomes.h"
#include "engine/verbs.h"

namespace wheelgate {
namespace {

std::string group_of(const Rule& rule, const Identity& identity) {
  std::vector<std::string> parts;
  parts.reserve(rule.group_by.size());
  for (const std::string& key : rule.group_by) parts.push_back(join(identity_values(identity, key), "."));
  return join(parts, " ");
}

void compare_packages(Outcome& outcome, const Policy& policy, const Rule& rule, const FactSummaries& release) {
  std::map<std::string, std::vector<PackageValues>> groups;
  std::vector<UnreadMember> unread;
  for (const FactSummary* summary : release) {
    const Reading& reading = summary->at(rule.query);
    if (reading.is_skipped()) return record_skip(outcome, *reading.skip_reason);
    unread.append_range(reading.unread);
    if (reading.skip_reason || (rule.if_present && reading.values.empty())) continue;
    groups[group_of(rule, summary->identity)].push_back({summary->identity.file, reading.values});
  }
  std::vector<Value> found;
  bool has_compared = false;
  for (const auto& [group, packages] : groups) {
    has_compared |= packages.size() > 1;
    found.append_range(differences(packages));
    if (std::ranges::all_of(packages, [](const PackageValues& package) { return package.values.empty(); })) {
      found.push_back({.text = rule.query.fact->name,
                       .detail = text("has no value in any package{}{}", group.empty() ? "" : " of ", group)});
    }
  }
  if (found.empty() && !has_compared) record_skip(outcome, not_applicable("no two packages to compare"));
  record_breaches(outcome, rule, std::move(found));
  record_unread(outcome, policy, unread);
}

void judge_fact(Outcome& outcome, const Policy& policy, const Rule& rule, const FactSummaries& release, bool is_whole,
                const IndexRelease* index) {
  Reading reading;
  ReleaseContext context = release_context(policy, *rule.query.fact, release, reading);
  context.is_whole = is_whole;
  context.index = index;
  Sink sink = sink_into(reading, rule.query, {}, keep_breaches(rule));
  if (!reading.skip_reason)
    Effort().run([&] { reading.skip_reason = rule.query.fact->builtin->of_release(context, sink); });
  record_reading(outcome, policy, rule, std::move(reading));
}

// A large sdist is not fetched without --deep. The rule then cannot pass, but what the wheels show still counts.
std::optional<SkipReason> set_aside_unread_sdists(const Rule& rule, FactSummaries& release) {
  const std::vector<Query> queries = summary_queries(std::array{&rule});
  FactSummaries rest = release;
  std::optional<SkipReason> gap;
  std::erase_if(rest, [&](const FactSummary* summary) {
    return summary->identity.format == PackageFormat::sdist && std::ranges::any_of(queries, [&](const Query& query) {
             if (summary->at(query).is_skipped()) gap = summary->at(query).skip_reason;
             return summary->at(query).is_skipped();
           });
  });
  if (!rest.empty()) release = std::move(rest);
  return gap;
}

}  // namespace

FactSummaries admitted_by(const Rule& rule, const FactSummaries& summaries) {
  FactSummaries admitted = summaries;
  std::erase_if(admitted,
                [&](const FactSummary* summary) { return unmet_condition(rule.when, summary->identity).has_value(); });
  std::ranges::stable_sort(admitted, {}, [](const FactSummary* summary) -> auto& { return summary->identity.file; });
  return admitted;
}

std::vector<Outcome> judge_releases(const Policy& policy, std::span<const Rule* const> rules,
                                    std::span<const FactSummary> summaries, bool is_whole, const IndexRelease* index) {
  std::map<std::string, FactSummaries> releases;
  for (const FactSummary& summary : summaries) releases[release_of(summary.identity)].push_back(&summary);
  std::vector<Outcome> outcomes;
  for (const auto& [name, release] : releases) {
    for (const Rule* rule : rules) {
      if (rule->scope() != Scope::release) continue;
      Outcome& outcome = outcomes.emplace_back(Outcome{.rule = rule->id, .release = name, .severity = rule->severity});
      FactSummaries admitted = admitted_by(*rule, release);
      try {
        if (admitted.empty()) {
          record_skip(outcome, *unmet_condition(rule->when, release.front()->identity));
          continue;
        }
        const std::optional<SkipReason> gap = set_aside_unread_sdists(*rule, admitted);
        if (rule->verb == Verb::same_across) {
          compare_packages(outcome, policy, *rule, admitted);
        } else {
          judge_fact(outcome, policy, *rule, admitted, is_whole, index);
        }
        if (gap && outcome.findings.empty() && !outcome.is_incomplete) record_skip(outcome, *gap);
      } catch (const Error& error) {
        record_error(outcome, error.what());
      }
    }
  }
  return outcomes;
}

}  // namespace wheelgate
