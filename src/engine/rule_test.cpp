#include "engine/rule_test.h"

#include <set>

#include "base/text.h"
#include "engine/judge.h"
#include "engine/mock_package.h"
#include "policy/toml.h"

namespace wheelgate {
namespace {

Outcome outcome_of(const Policy& policy, const Rule& rule, const Tree& test) {
  const std::array rules{&rule};
  std::vector<Outcome> outcomes;
  std::vector<Digest> digests;
  for (const Tree& table : one_or_more(test["packages"] ? test["packages"] : test)) {
    const MockPackage mock = mock_package(table, policy.facts);
    const FactReader reader(policy, mock.package, {}, mock.given);
    Judgement judgement = judge_package(policy, rules, identity_of(mock.package), reader);
    outcomes.append_range(judgement.outcomes);
    digests.push_back(std::move(judgement.digest));
  }
  outcomes.append_range(judge_releases(policy, rules, digests));
  if (outcomes.size() != 1) reject(test, "'packages' is for a rule about a release, and they must be of one release");
  return outcomes.front();
}

std::string listed(const std::set<std::string>& values) { return to_toml(std::vector(values.begin(), values.end())); }

}  // namespace

std::optional<std::string> run_rule_test(const Policy& policy, const Tree& test) {
  const Outcome outcome = outcome_of(policy, find_rule(policy, test["rule"]), test);
  std::set<std::string> found;
  for (const Finding& finding : outcome.findings) found.insert(finding.value.text);
  if (to_string(outcome.status) != test["expect"].string()) {
    const std::string evidence = found.empty() ? outcome.reason : listed(found);
    return text("expected {}, got {}{}{}", test["expect"].string(), to_string(outcome.status),
                evidence.empty() ? "" : ": ", evidence);
  }
  const std::set<std::string> expected(std::from_range, test["finds"].strings());
  if (test["finds"] && found != expected) return text("expected to find {}, found {}", listed(expected), listed(found));
  if (test["severity"] && test["severity"].string() != to_string(outcome.severity)) {
    return text("expected severity {}, got {}", test["severity"].string(), to_string(outcome.severity));
  }
  return std::nullopt;
}

}  // namespace wheelgate
