#include "audit/audit.h"
#include "audit/report_writer.h"
#include "base/text.h"
#include "engine/redaction.h"
#include "engine/rule_test.h"
#include "knowledge/contents.h"
#include "policy/tables.h"
#include "report/reference.h"

namespace wheelgate {
namespace {

Policy load_with(Run& run, PolicyOptions options, std::span<const std::string> audited = {}) {
  const LimitScope limits(run.limits);
  options.on_read = [&](std::string_view content) { run.redactor.learn(content); };
  Policy policy = load_policy(options, audited);
  // The redactor and the search then share the expressions that either has compiled.
  run.redactor.set_table(policy.knowledge->get<SecretsTable>().search);
  if (!policy.files.empty()) hide_secrets(policy, run.redactor);
  return policy;
}

std::string report_on_example(const Run& run, const Policy& policy, const Tree& test) {
  const ReportOptions options{.fail_on = Severity::warning};  // which shows minor warnings too
  const ReportWriter writer(run, options, policy, {}, ReportWriter::Targets::unchecked);
  return text("--- {}\n{}\n", printable(test["rule"].string()), writer.finish(audit_example(policy, test), {}).report);
}

bool knows_name(const Policy& policy, const std::string& name) {
  return policy.rules.contains(name) || policy.facts.contains(name);
}

// A name in a report may come from a pack that this run does not load. Then `pack` is set to that one.
Policy policy_that_knows(Run& run, const std::string& name, std::string& pack) {
  if (Policy policy = load_rules(run); knows_name(policy, name)) return policy;
  for (const std::string& candidate : builtin_packs()) {
    if (pack.empty() && knows_name(load_pack(candidate), name)) pack = candidate;
  }
  PolicyOptions options = run.rules;
  options.extend.append_range(builtin_packs());
  return load_with(run, options);
}

}  // namespace

std::shared_ptr<const SecretTable> builtin_secret_table() { return load_tables({})->get<SecretsTable>().search; }

Policy load_rules(Run& run, std::span<const std::string> audited) { return load_with(run, run.rules, audited); }

std::string explain(Run& run, const std::string& name, const Painter& paint) {
  std::string pack;
  const Policy policy = policy_that_knows(run, name, pack);
  if (policy.rules.contains(name)) return run.redactor.hidden(explain_rule(policy.rules.at(name), pack, paint));
  if (policy.facts.contains(name)) return run.redactor.hidden(explain_fact(policy.facts.at(name), policy, pack, paint));
  std::vector<std::string> names;
  names.reserve(policy.rules.size() + policy.facts.size());
  for (const auto& [id, known] : policy.rules) names.push_back(id);
  for (const auto& [id, known] : policy.facts) names.push_back(id);
  const std::string guess = suggestion(name, names);
  fail(ErrorKind::usage, "there is no rule '{}'{}", name,
       guess.empty() ? "; `wheelgate rules list` shows the rules" : guess);
}

RuleTestResults test_rules(Run& run, bool includes_builtin, bool shows_reports) {
  const LimitScope limits(run.limits);
  RuleTestResults results;
  const auto run_tests = [&](const Policy& policy, std::string_view pack) {
    for (const TestCase& test : policy.tests) {
      if (test.pack != pack) continue;
      if (const std::optional<std::string> fault = run_rule_test(policy, test.table)) {
        results.failures.push_back(
            run.redactor.hidden(text("{}: {}: {}", test.table.origin, test.table["rule"].string(), *fault)));
      } else {
        ++results.passed;
      }
      if (shows_reports && test.table["expect"].string() == "failed")
        results.reports += report_on_example(run, policy, test.table);
    }
  };
  const Policy policy = load_rules(run);
  run_tests(policy, "");
  if (includes_builtin || policy.files.empty()) {
    // Each pack is tested as it was written, without the overrides of a rule file or of another pack.
    for (const std::string& pack : builtin_packs()) run_tests(load_pack(pack), pack);
  }
  if (results.passed + results.failures.size() == 0) fail(ErrorKind::usage, "the rule files hold no [[test]]");
  return results;
}

}  // namespace wheelgate
