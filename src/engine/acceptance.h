#pragma once

// Findings that a team has accepted: one by one with a waiver, or all at once in a baseline.

#include "policy/policy.h"

namespace wheelgate {

// Marks what the policy's waivers cover, and adds a notice for each that covers nothing. `today` is YYYY-MM-DD.
void apply_waivers(Audit& audit, const Policy& policy, std::string_view today);

// A finding less what changes from one release to the next.
struct StableFinding {
  std::string project;
  std::string rule;
  std::string file;
  std::string value;
  auto operator<=>(const StableFinding&) const = default;
};

// The packages of an audit, which must outlive this, by file.
class Identities {
 public:
  explicit Identities(const Audit& audit);
  // The package that an outcome is about; for a release, one with just its name and version.
  Identity behind(const Outcome& outcome) const;

 private:
  std::map<std::string_view, const Identity*> by_file_;
};

StableFinding stable_finding(const Rule& rule, const Value& value, const Identity& identity);

// How often each finding may occur in one package.
using Baseline = std::map<StableFinding, uint64_t>;

// Of the findings that are not waived.
Baseline make_baseline(const Audit& audit, const Policy& policy);
void apply_baseline(Audit& audit, const Policy& policy, const Baseline& baseline);

std::string encode_baseline(const Baseline& baseline);
// Throws an Error for a file that is no baseline, or is of a later format.
Baseline decode_baseline(std::string_view json);

}  // namespace wheelgate
