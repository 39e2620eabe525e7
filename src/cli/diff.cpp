#include <algorithm>

#include "cli/audit.h"
#include "cli/console.h"
#include "cli/options.h"
#include "cli/published.h"
#include "cli/rule_loading.h"
#include "cli/verdict.h"
#include "engine/change.h"
#include "engine/comparison.h"
#include "engine/redaction.h"

namespace wheelgate {
namespace {

Inputs local_inputs(const std::string& side) { return names_release(side) ? Inputs() : find_inputs({&side, 1}); }

}  // namespace

ExitStatus run_diff(const Options& options) {
  const Inputs old_inputs = local_inputs(options.operands.front());
  const Inputs new_inputs = local_inputs(options.operands.back());
  std::vector<std::string> paths = old_inputs.paths();
  paths.append_range(new_inputs.paths());
  const Policy policy = load_rules(options.policy, paths);
  const Closing closing(options, policy);
  Agenda agenda = agenda_for(policy, options, {Scope::change});
  agenda.queries.append_range(comparison_queries(policy));
  agenda.queries.append_range(closing.queries());

  std::optional<Registry> registry;
  const auto examine_side = [&](const std::string& side, const Inputs& inputs) {
    if (!names_release(side)) return examine(inputs, policy, agenda, options);
    if (!registry) registry.emplace(registry_settings(options, policy));
    return examine_published(*registry, side, {}, policy, agenda, options).examination;
  };
  Examination old_side = examine_side(options.operands.front(), old_inputs);
  Examination new_side = examine_side(options.operands.back(), new_inputs);
  if (!old_inputs.snapshots.empty() || !new_inputs.snapshots.empty()) {
    for (Examination* side : {&old_side, &new_side}) hide_secrets(side->digests, redactor());
  }
  Audit& audit = new_side.audit;
  audit.errors.append_range(old_side.audit.errors);
  if (!old_side.digests.empty() && !new_side.digests.empty()) {
    const Digests before = addresses_of(old_side.digests);
    const Digests after = addresses_of(new_side.digests);
    audit.comparisons = compare_releases(policy, before, after);
    audit.outcomes = judge_changes(policy, agenda.rules, before, after);
    if (std::ranges::none_of(audit.comparisons, [](const Comparison& pair) { return pair.before && pair.after; })) {
      audit.errors.push_back({options.operands.back(), "no package here is like one in " + options.operands.front()});
    }
  }
  return closing.close(std::move(audit), new_side.digests);
}

}  // namespace wheelgate
