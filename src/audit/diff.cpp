#include <algorithm>

#include "audit/packages.h"
#include "audit/published.h"
#include "audit/report_writer.h"
#include "base/parallel.h"
#include "engine/change.h"
#include "engine/comparison.h"
#include "engine/redaction.h"

namespace wheelgate {
namespace {

Inputs local_inputs(const std::string& side) { return names_release(side) ? Inputs() : find_inputs({&side, 1}); }

}  // namespace

AuditResult diff(Run& run, const std::string& old_name, const std::string& new_name, const ReportOptions& options) {
  const LimitScope limits(run.limits);
  const Inputs old_inputs = local_inputs(old_name);
  const Inputs new_inputs = local_inputs(new_name);
  std::vector<std::string> paths = old_inputs.paths();
  paths.append_range(new_inputs.paths());
  const Policy policy = load_rules(run, paths);
  const ReportWriter writer(run, options, policy, std::array{old_name, new_name}, ReportWriter::Targets::unchecked);
  Selection selection = select_rules(run, policy, {Scope::change});
  selection.queries.append_range(comparison_queries(policy));
  selection.queries.append_range(writer.queries());

  std::optional<Registry> registry;
  const auto audit_side = [&](const std::string& side, const Inputs& inputs) {
    if (!names_release(side)) return audit_packages(run, inputs, policy, selection, run.jobs);
    if (!registry) registry.emplace(registry_settings(run.index, policy));
    return audit_published(run, *registry, side, {}, policy, selection).results;
  };
  Results old_side = audit_side(old_name, old_inputs);
  Results new_side = audit_side(new_name, new_inputs);
  const ThreadPool pool(run.jobs);
  if (!old_inputs.snapshots.empty() || !new_inputs.snapshots.empty()) {
    for (Results* side : {&old_side, &new_side}) hide_secrets(side->summaries, run.redactor);
  }
  Audit& audit = new_side.audit;
  audit.errors.append_range(old_side.audit.errors);
  if (!old_side.summaries.empty() && !new_side.summaries.empty()) {
    const FactSummaries before = addresses_of(old_side.summaries);
    const FactSummaries after = addresses_of(new_side.summaries);
    audit.comparisons = compare_releases(policy, before, after, options.shows_all);
    audit.outcomes = judge_changes(policy, selection.rules, before, after);
    if (std::ranges::none_of(audit.comparisons, [](const Comparison& pair) { return pair.before && pair.after; })) {
      audit.errors.push_back({new_name, "no package here is like one in " + old_name});
    }
  }
  // No report shows packed values.
  old_side = {};
  for (FactSummary& summary : new_side.summaries)
    std::erase_if(summary.readings, [](const auto& entry) { return !entry.second.packed.empty(); });
  return writer.finish(std::move(audit), new_side.summaries);
}

}  // namespace wheelgate
