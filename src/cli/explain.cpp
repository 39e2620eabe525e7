#include "base/text.h"
#include "cli/console.h"
#include "cli/options.h"
#include "cli/rule_loading.h"
#include "report/reference.h"

namespace wheelgate {
namespace {

// A name in a report may come from a pack that this command line does not load.
Policy policy_that_knows(const std::string& name, PolicyOptions options) {
  if (Policy policy = load_rules(options); policy.rules.contains(name) || policy.facts.contains(name)) return policy;
  options.extend.append_range(builtin_packs());
  return load_rules(options);
}

}  // namespace

ExitStatus run_explain(const Options& options) {
  const std::string& name = options.operands.front();
  const Policy policy = policy_that_knows(name, options.policy);
  const Painter paint = painter_for(options.color);
  if (const auto rule = policy.rules.find(name); rule != policy.rules.end()) {
    print_report(redactor().hidden(explain_rule(rule->second, paint)));
  } else if (const auto fact = policy.facts.find(name); fact != policy.facts.end()) {
    print_report(redactor().hidden(explain_fact(fact->second, policy, paint)));
  } else {
    std::vector<std::string> names;
    names.reserve(policy.rules.size() + policy.facts.size());
    for (const auto& [id, known] : policy.rules) names.push_back(id);
    for (const auto& [id, known] : policy.facts) names.push_back(id);
    fail(ErrorKind::usage, "there is no rule or fact '{}'{}", name, suggestion(name, names));
  }
  return exit_pass;
}

}  // namespace wheelgate
