// Judges the packages of one name and version together.

#include <algorithm>

#include "base/text.h"
#include "engine/judge.h"
#include "engine/outcomes.h"
#include "engine/verbs.h"

namespace wheelgate {
namespace {

std::string group_of(const Rule& rule, const Identity& identity) {
  std::vector<std::string> parts;
  for (const std::string& key : rule.group_by) parts.push_back(join(identity_values(identity, key), "."));
  return join(parts, " ");
}

void compare_packages(Outcome& outcome, const Policy& policy, const Rule& rule,
                      std::span<const Digest* const> release) {
  std::map<std::string, std::vector<PackageValues>> groups;
  std::vector<UnreadMember> unread;
  for (const Digest* digest : release) {
    const auto found = digest->readings.find(rule.query.key);
    if (found == digest->readings.end() || unmet_condition(rule, digest->identity)) continue;
    const Reading& reading = found->second;
    unread.append_range(reading.unread);
    if (reading.excuse || (rule.if_present && reading.values.empty())) continue;
    groups[group_of(rule, digest->identity)].push_back({digest->identity.file, reading.values});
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
  if (found.empty() && !has_compared) record_excuse(outcome, not_applicable("no two packages to compare"));
  record_breaches(outcome, rule, std::move(found));
  record_unread(outcome, policy, unread);
}

}  // namespace

std::vector<Outcome> judge_releases(const Policy& policy, std::span<const Rule* const> rules,
                                    std::span<const Digest> digests) {
  std::map<std::string, std::vector<const Digest*>> releases;
  for (const Digest& digest : digests) releases[release_of(digest.identity)].push_back(&digest);
  std::vector<Outcome> outcomes;
  for (auto& [name, release] : releases) {
    std::ranges::stable_sort(release, {}, [](const Digest* digest) -> auto& { return digest->identity.file; });
    for (const Rule* rule : rules) {
      if (!rule->is_about_release()) continue;
      outcomes.push_back({.rule = rule->id, .release = name, .severity = rule->severity});
      compare_packages(outcomes.back(), policy, *rule, release);
    }
  }
  return outcomes;
}

}  // namespace wheelgate
