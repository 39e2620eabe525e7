#include "engine/fact_summary.h"

#include <algorithm>

#include "policy/query.h"

namespace wheelgate {

const Reading& FactSummary::at(const Query& query) const {
  const auto found = readings.find(query.key);
  if (found == readings.end()) {
    fail(ErrorKind::unsupported, "the snapshot of {} does not record '{}'; write it again with these rules",
         identity.file, query.fact->name);
  }
  if (!found->second.error.empty()) fail(ErrorKind::unsupported, "{}: {}", identity.file, found->second.error);
  return found->second;
}

FactSummaries addresses_of(std::span<const FactSummary> summaries) {
  FactSummaries addresses;
  for (const FactSummary& summary : summaries) addresses.push_back(&summary);
  return addresses;
}

Query whole_fact(const FactDefinition& fact) { return parse_query({}, fact); }

std::vector<Query> summary_queries(std::span<const Rule* const> rules) {
  std::vector<Query> queries;
  const auto add = [&](const Query& query) {
    if (!std::ranges::contains(queries, query.key, &Query::key)) queries.push_back(query);
  };
  for (const Rule* rule : rules) {
    if (rule->query.fact->scope() != Scope::package) {
      for (const FactDefinition* used : rule->query.fact->uses) add(whole_fact(*used));
    } else if (rule->scope() != Scope::package) {
      add(rule->query);
    }
  }
  return queries;
}

FactSummary make_summary(const Identity& identity, const FactReader& reader, std::span<const Query> queries) {
  FactSummary summary{.identity = identity};
  for (const Query& query : queries) {
    if (summary.readings.contains(query.key)) continue;
    try {
      summary.readings[query.key] = reader.read_to_keep(query);
    } catch (const Error& error) {
      summary.readings[query.key].error = error.what();
    }
  }
  return summary;
}

ReleaseContext release_context(const Policy& policy, const FactDefinition& fact, const FactSummaries& summaries,
                               Reading& gaps) {
  ReleaseContext context{.knowledge = policy.knowledge.get(), .targets = policy.targets};
  const auto is_sdist = [](const FactSummary* summary) { return summary->identity.format == PackageFormat::sdist; };
  const bool lacks_sdist = fact.builtin->needs_sdist && std::ranges::none_of(summaries, is_sdist);
  for (const FactSummary* summary : summaries) {
    ReleasePackage& package = context.packages.emplace_back(summary->identity);
    for (const FactDefinition* used : fact.uses) {
      if (lacks_sdist || std::ranges::contains(fact.builtin->optional_uses, used->name)) {
        const auto found = summary->readings.find(whole_fact(*used).key);
        package.facts[used->name] = found == summary->readings.end() ? std::span<const Value>() : found->second.values;
        continue;
      }
      const Reading& reading = summary->at(whole_fact(*used));
      package.facts[used->name] = reading.values;
      gaps.unread.append_range(reading.unread);
      if (reading.is_skipped()) gaps.skip_reason = reading.skip_reason;
    }
  }
  return context;
}

}  // namespace wheelgate
