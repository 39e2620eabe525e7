#include "engine/digest.h"

#include <algorithm>

#include "policy/query.h"

namespace wheelgate {

const Reading& Digest::at(const Query& query) const {
  const auto found = readings.find(query.key);
  if (found == readings.end()) {
    fail(ErrorKind::unsupported, "the snapshot of {} lacks the fact '{}'; write it again with these rules",
         identity.file, query.fact->name);
  }
  if (!found->second.error.empty()) fail(ErrorKind::unsupported, "{}: {}", identity.file, found->second.error);
  return found->second;
}

Digests addresses_of(std::span<const Digest> digests) {
  Digests addresses;
  for (const Digest& digest : digests) addresses.push_back(&digest);
  return addresses;
}

Query whole_fact(const FactDefinition& fact) { return parse_query({}, fact); }

std::vector<Query> digest_queries(std::span<const Rule* const> rules) {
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

Digest make_digest(const Identity& identity, const FactReader& reader, std::span<const Query> queries) {
  Digest digest{.identity = identity};
  for (const Query& query : queries) {
    if (digest.readings.contains(query.key)) continue;
    try {
      digest.readings[query.key] = reader.read(query);
    } catch (const Error& error) {
      digest.readings[query.key].error = error.what();
    }
  }
  return digest;
}

ReleaseContext release_context(const Policy& policy, const FactDefinition& fact, const Digests& digests,
                               Reading& gaps) {
  ReleaseContext context{.knowledge = policy.knowledge.get(), .targets = policy.targets};
  for (const Digest* digest : digests) {
    ReleasePackage& package = context.packages.emplace_back(digest->identity);
    for (const FactDefinition* used : fact.uses) {
      const Reading& reading = digest->at(whole_fact(*used));
      package.facts[used->name] = reading.values;
      gaps.unread.append_range(reading.unread);
      if (reading.is_skipped()) gaps.skip_reason = reading.skip_reason;
    }
  }
  return context;
}

}  // namespace wheelgate
