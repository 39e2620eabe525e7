#include "engine/plan.h"

#include "loader/search_environment.h"

namespace wheelgate {

namespace {

// If `wanted` is not empty, only values that match one of them matter.
void plan_query(const Query& query, std::span<const Pattern> wanted, const Knowledge& tables, ScanPlan& plan) {
  const FactDefinition& fact = *query.fact;
  if (wanted.empty()) wanted = query.narrowing("value");
  if (fact.builtin != nullptr && fact.builtin->plan != nullptr) {
    if (!fact.builtin->asked_by.empty()) wanted = query.narrowing(fact.builtin->asked_by);
    fact.builtin->plan({query.files, {wanted.begin(), wanted.end()}}, tables, plan);
  }
  for (const FactDefinition* used : fact.uses) plan_query({.fact = used}, {}, tables, plan);
  for (const Derivation& derivation : fact.derivations) {
    Query source = derivation.source;
    if (source.files.included().empty() && !query.files.included().empty()) source.files = query.files;
    plan_query(source, derivation.wanted(), tables, plan);
  }
}

}  // namespace

ScanPlan plan_scan(const Policy& policy, std::span<const Rule* const> rules, std::span<const Query> queries) {
  ScanPlan plan{.texts = {loader_configuration()}};
  for (const Rule* rule : rules) {
    if (rule->scope() != Scope::package) continue;
    plan_query(rule->query, rule->wanted(), *policy.knowledge, plan);
    if (rule->verb == Verb::equals) plan_query(rule->other, {}, *policy.knowledge, plan);
  }
  for (const Query& query : queries) plan_query(query, {}, *policy.knowledge, plan);
  return plan;
}

}  // namespace wheelgate
