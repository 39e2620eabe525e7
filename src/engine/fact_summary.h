#pragma once

// What the rules about a release or a change need of one package, so that the package itself need not be kept.

#include "engine/reading.h"
#include "facts/release.h"

namespace wheelgate {

struct FactSummary {
  Identity identity;
  std::map<std::string, Reading, std::less<>> readings;  // by Query::key

  // Throws an Error if the fact could not be read, or the summary is from a snapshot that lacks it.
  const Reading& at(const Query& query) const;
};

using FactSummaries = std::vector<const FactSummary*>;

FactSummaries addresses_of(std::span<const FactSummary> summaries);

// All of a fact's values.
Query whole_fact(const FactDefinition& fact);

// What a summary must answer for those of `rules` that are not about one package; each query once.
std::vector<Query> summary_queries(std::span<const Rule* const> rules);

FactSummary make_summary(const Identity& identity, const FactReader& reader, std::span<const Query> queries);

// The packages as a fact about a release sees them. Adds to `gaps` what that fact's sources could not read, and
// a skip reason if one of them was skipped.
ReleaseContext release_context(const Policy& policy, const FactDefinition& fact, const FactSummaries& summaries,
                               Reading& gaps);

}  // namespace wheelgate
