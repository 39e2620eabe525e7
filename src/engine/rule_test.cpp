#include "engine/rule_test.h"

#include <deque>
#include "engine/change.h"
#include "engine/judge.h"
#include "engine/mock_index.h"
#include "engine/mock_package.h"
#include "engine/release.h"
#include "engine/wording.h"
#include "syntax/toml.h"

namespace wheelgate {
namespace {

std::string listed(const std::set<std::string>& values) { return to_toml(std::vector(values.begin(), values.end())); }

}  // namespace

Audit audit_example(const Policy& policy, const Tree& test) {
  const Rule& rule = find_rule(policy, test["rule"]);
  Audit audit;
  const std::array rules{&rule};
  std::vector<Outcome> outcomes;
  std::vector<Package> packages;
  std::deque<Package> others;
  std::vector<const Package*> alongside;
  for (const Tree& table : one_or_more(test["with"]))
    alongside.push_back(&others.emplace_back(mock_package(table, policy).package));
  const std::vector<std::string> targets = test["targets"] ? test["targets"].strings() : policy.targets;
  const auto examine = [&](std::span<const Tree> tables) {
    std::vector<FactSummary> summaries;
    for (const Tree& table : tables) {
      const MockPackage mock = mock_package(table, policy);
      FactReader reader(policy, mock.package, alongside, mock.given);
      reader.set_targets(targets);
      outcomes.append_range(judge_package(policy, rules, identity_of(mock.package), reader));
      quote_source_lines(outcomes, mock.package);
      summaries.push_back(make_summary(identity_of(mock.package), reader, summary_queries(rules)));
      packages.push_back(mock.package);
    }
    return summaries;
  };
  const std::vector<FactSummary> before = examine(one_or_more(test["before"]));
  const std::vector<FactSummary> summaries = examine(one_or_more(test["packages"] ? test["packages"] : test));
  const IndexRelease index = test["index"] ? mock_index(test["index"], packages) : IndexRelease();
  outcomes.append_range(judge_releases(policy, rules, summaries, true, index.files.empty() ? nullptr : &index));
  if (!before.empty() && !summaries.empty())
    outcomes.append_range(judge_changes(policy, rules, addresses_of(before), addresses_of(summaries)));
  if (outcomes.size() != 1) {
    reject(test,
           "a rule about a release needs 'packages' of one release, a rule about change needs 'before', and "
           "other rules take neither");
  }
  for (const FactSummary& summary : summaries)
    audit.packages.push_back({.identity = summary.identity, .path = summary.identity.file});
  audit.outcomes = std::move(outcomes);
  return audit;
}

std::optional<std::string> run_rule_test(const Policy& policy, const Tree& test) {
  const Outcome outcome = audit_example(policy, test).outcomes.front();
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
