#include "engine/release.h"

#include <set>
#include "engine/outcomes.h"
#include "engine/verbs.h"
#include "model/name.h"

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
    if (reading.skip_reason || (rule.if_present && !reading.has_values())) continue;
    groups[group_of(rule, summary->identity)].push_back({summary->identity.file, &reading});
  }
  std::vector<Value> found;
  bool has_compared = false;
  for (const auto& [group, packages] : groups) {
    has_compared |= packages.size() > 1;
    found.append_range(differences(packages));
    if (std::ranges::all_of(packages, [](const PackageValues& package) { return !package.reading->has_values(); })) {
      found.push_back({.text = rule.query.fact->name,
                       .detail = text("is absent from every package{}{}", group.empty() ? "" : " of ", group)});
    }
  }
  if (found.empty() && !has_compared) record_skip(outcome, not_applicable("no two packages to compare"));
  record_breaches(outcome, rule, std::move(found));
  record_unread(outcome, policy, unread);
}

void judge_fact(Outcome& outcome, const Policy& policy, const Rule& rule, const FactSummaries& release,
                const ReleaseContext& setting) {
  Reading reading;
  ReleaseContext context = release_context(policy, *rule.query.fact, release, reading);
  context.is_whole = setting.is_whole;
  context.is_in_wheelhouse = setting.is_in_wheelhouse;
  context.index = setting.index;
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

bool spans_projects(const Rule& rule) {
  return rule.query.fact->builtin != nullptr && rule.query.fact->builtin->spans_projects;
}

Outcome judge_set(const Policy& policy, const Rule& rule, std::span<const FactSummary> summaries) {
  Outcome outcome{.rule = rule.id, .release = "(all inputs)", .severity = rule.severity};
  const FactSummaries set = admitted_by(rule, addresses_of(summaries));
  const auto is_installed = [](const FactSummary* summary) {
    return summary->identity.format == PackageFormat::environment || summary->identity.format == PackageFormat::image;
  };
  const std::vector<Query> queries = summary_queries(std::array{&rule});
  const auto lacks_fact = [&](const FactSummary* summary) {
    return std::ranges::any_of(queries, [&](const Query& query) { return !summary->readings.contains(query.key); });
  };
  const auto is_other_release = [&](const FactSummary* summary) {
    return release_of(summary->identity) != release_of(set.front()->identity);
  };
  try {
    if (std::ranges::none_of(set, is_other_release) && std::ranges::none_of(set, is_installed)) {
      record_skip(outcome, not_applicable("the inputs are of one release"));
    } else if (std::ranges::any_of(set, lacks_fact)) {
      record_skip(outcome, skipped("needs snapshots that were written with this rule"));
    } else {
      judge_fact(outcome, policy, rule, set, {});
    }
  } catch (const Error& error) {
    record_error(outcome, error.what());
  }
  return outcome;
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
  std::set<std::string> projects;
  for (const FactSummary& summary : summaries) projects.insert(normalize_name(summary.identity.name));
  for (const Rule* rule : rules) {
    if (spans_projects(*rule) && !summaries.empty()) outcomes.push_back(judge_set(policy, *rule, summaries));
  }
  for (const auto& [name, release] : releases) {
    const bool has_sdist = std::ranges::any_of(
        release, [](const FactSummary* summary) { return summary->identity.format == PackageFormat::sdist; });
    const ReleaseContext setting{
        .is_whole = is_whole, .is_in_wheelhouse = projects.size() > 1 && !has_sdist, .index = index};
    for (const Rule* rule : rules) {
      if (rule->scope() != Scope::release || spans_projects(*rule)) continue;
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
          judge_fact(outcome, policy, *rule, admitted, setting);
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
