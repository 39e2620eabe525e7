#include <algorithm>
#include "audit/packages.h"
#include "audit/report_writer.h"
#include "base/files.h"
#include "base/parallel.h"
#include "base/text.h"
#include "engine/redaction.h"
#include "engine/release.h"
#include "engine/snapshot.h"

namespace wheelgate {
namespace {

// Half a snapshot would pass for a whole one later.
void write_snapshot(const std::string& path, Results& results, const Redactor& redactor) {
  hide_secrets(results.summaries, redactor);
  for (const FactSummary& summary : results.summaries) {
    for (const auto& [key, reading] : summary.readings) {
      if (reading.error.empty()) continue;
      results.audit.notices.push_back(text("a snapshot of {} is incomplete: {}", summary.identity.file, reading.error));
      break;
    }
  }
  if (results.audit.errors.empty()) return write_file(path, encode_snapshot(results.summaries));
  results.audit.notices.push_back(path + " was not written, as an input could not be read");
}

bool may_hold_sdist(const Inputs& inputs) {
  const auto is_built = [](const Input& input) {
    return input.path.ends_with(".whl") || input.path.ends_with(".conda");
  };
  const auto has_no_sdist = [](const std::string& snapshot) {
    try {
      const auto is_sdist = [](const FactSummary& summary) { return summary.identity.format == PackageFormat::sdist; };
      return std::ranges::none_of(decode_snapshot(read_file(snapshot), {}), is_sdist);
    } catch (const Error&) {
      return false;  // the audit reports it
    }
  };
  return !std::ranges::all_of(inputs.found, is_built) || !std::ranges::all_of(inputs.snapshots, has_no_sdist);
}

// Comparing wheels with an sdist keeps the paths of every package, which are most of a run's memory.
void drop_queries_for_sdists(Selection& selection) {
  std::vector<const Rule*> others = selection.rules;
  std::erase_if(others, [](const Rule* rule) {
    return rule->query.fact->builtin != nullptr && rule->query.fact->builtin->needs_sdist;
  });
  selection.queries = summary_queries(others);
}

}  // namespace

AuditResult check(Run& run, std::span<const std::string> paths, const ReportOptions& options) {
  const LimitScope limits(run.limits);
  const Inputs inputs = find_inputs(paths);
  const Policy policy = load_rules(run, inputs.paths());
  const ReportWriter writer(run, options, policy, paths);
  Selection selection = select_rules(run, policy, {Scope::package, Scope::release});
  if (!may_hold_sdist(inputs)) drop_queries_for_sdists(selection);
  selection.queries.append_range(writer.queries());
  if (options.snapshot) selection.queries.append_range(snapshot_queries(policy));

  Results results = audit_packages(run, inputs, policy, selection, run.jobs);
  const ThreadPool pool(run.jobs);
  if (!inputs.snapshots.empty()) hide_secrets(results.summaries, run.redactor);
  // One package named on its own, or a runner's share on its way into a snapshot, makes no claim to be a release.
  const bool is_one_package =
      inputs.found.size() == 1 && inputs.snapshots.empty() && std::ranges::equal(inputs.paths(), paths);
  results.audit.outcomes.append_range(
      judge_releases(policy, selection.rules, results.summaries, !is_one_package && !options.snapshot));
  if (options.snapshot) write_snapshot(*options.snapshot, results, run.redactor);
  return writer.finish(std::move(results.audit), results.summaries);
}

}  // namespace wheelgate
