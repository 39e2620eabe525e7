#include <algorithm>

#include "cli/audit.h"
#include "cli/options.h"
#include "cli/verdict.h"
#include "engine/change.h"
#include "engine/comparison.h"

namespace wheelgate {

ExitStatus run_diff(const Options& options) {
  const Inputs old_inputs = find_inputs(std::span(options.operands).first(1));
  const Inputs new_inputs = find_inputs(std::span(options.operands).last(1));
  std::vector<std::string> paths = old_inputs.paths();
  paths.append_range(new_inputs.paths());
  const Policy policy = load_policy(options.policy, paths);
  const Closing closing(options, policy);
  Agenda agenda = agenda_for(policy, {Scope::change});
  agenda.queries.append_range(comparison_queries(policy));
  agenda.queries.append_range(closing.queries());

  const Examination old_side = examine(old_inputs, policy, agenda, options);
  Examination new_side = examine(new_inputs, policy, agenda, options);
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
