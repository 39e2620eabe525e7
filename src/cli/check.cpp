#include <algorithm>

#include "base/parallel.h"
#include "base/text.h"
#include "cli/console.h"
#include "cli/inputs.h"
#include "cli/options.h"
#include "cli/progress.h"
#include "engine/judge.h"
#include "engine/plan.h"
#include "report/report.h"

namespace wheelgate {
namespace {

struct Result {
  Judgement judgement;
  std::optional<InputError> error;
};

struct Job {
  const Policy& policy;
  ScanPlan plan;
  std::vector<Package> alongside;
  std::vector<std::string> input_names;
};

Result audit_input(const Input& input, const Job& job, const ScanOptions& scan) {
  try {
    const Package package = read_package(input.path, job.plan, scan);
    Identity identity = identity_of(package);
    identity.file = input.name;
    FactReader reader(job.policy, package, job.alongside);
    reader.set_inputs(job.input_names);
    return {.judgement = judge_package(job.policy, job.policy.selected, identity, reader)};
  } catch (const std::exception& cause) {
    const auto* known = dynamic_cast<const Error*>(&cause);
    const Error error = known != nullptr ? *known : Error(ErrorKind::io, cause.what());
    return {.judgement = {.outcomes = judge_unreadable(job.policy, input.name, error)},
            .error = InputError{input.name, error.what()}};
  }
}

// Each package is judged and dropped as soon as it is read, so memory grows with the jobs and not with the inputs.
std::vector<Result> audit_inputs(const Inputs& inputs, const Job& job, const Options& options) {
  Progress progress(inputs.paths());
  const auto at_once = static_cast<unsigned>(std::clamp<size_t>(inputs.found.size(), 1, options.jobs));
  const ScanOptions scan{options.jobs / at_once, [&](uint64_t bytes) { progress.advance(bytes); }, options.limits};
  std::vector<Result> results(inputs.found.size());
  parallel_for(results.size(), at_once, [&](size_t i) { results[i] = audit_input(inputs.found[i], job, scan); });
  return results;
}

Audit gather(std::vector<Result> results, const Policy& policy) {
  Audit audit;
  std::vector<Digest> digests;
  for (auto& [judgement, error] : results) {
    std::ranges::move(judgement.outcomes, std::back_inserter(audit.outcomes));
    if (error) {
      audit.errors.push_back(std::move(*error));
    } else {
      audit.packages.push_back({judgement.digest.identity});
      digests.push_back(std::move(judgement.digest));
    }
  }
  audit.outcomes.append_range(judge_releases(policy, policy.selected, digests));
  return audit;
}

}  // namespace

ExitStatus run_check(const Options& options) {
  const Inputs inputs = find_inputs(options.operands);
  const Policy policy = load_policy(options.policy, inputs.paths());
  Job job{policy, plan_scan(policy)};
  job.alongside = read_all(options.alongside, job.plan, options);
  for (const Input& input : inputs.found) job.input_names.emplace_back(base_name(input.path));

  Audit audit = gather(audit_inputs(inputs, job, options), policy);
  audit.errors.append_range(inputs.errors);
  conclude(audit, policy, options.fail_on == "warning" ? Severity::warning : Severity::error);

  const Report report{audit, policy, options.shows_all, painter_for(options.color)};
  print_report(options.format == "json" ? render_json(report) : render_text(report));
  return audit.verdict == Verdict::pass ? exit_pass : audit.verdict == Verdict::fail ? exit_findings : exit_incomplete;
}

}  // namespace wheelgate
