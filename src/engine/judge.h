#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "engine/reading.h"
#include "model/outcome.h"

namespace wheelgate {

// What the rules about a release need of one package, so that the package itself need not be kept.
struct Digest {
  Identity identity;
  std::map<std::string, Reading, std::less<>> readings;  // by Query::key
};

struct Judgement {
  std::vector<Outcome> outcomes;
  Digest digest;
};

// Applies those of `rules` that are about one package, and gathers what the others need.
Judgement judge_package(const Policy& policy, std::span<const Rule* const> rules, const Identity& identity,
                        const FactReader& reader);

// Applies those of `rules` that are about a release, to each group of packages with one name and version.
std::vector<Outcome> judge_releases(const Policy& policy, std::span<const Rule* const> rules,
                                    std::span<const Digest> digests);

// The outcomes for an input that could not be read at all.
std::vector<Outcome> judge_unreadable(const Policy& policy, const std::string& input, const Error& error);

// Sorts the outcomes and sets the verdict.
void conclude(Audit& audit, const Policy& policy, Severity fail_on);

}  // namespace wheelgate
