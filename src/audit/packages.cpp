#include "audit/packages.h"

#include <algorithm>

#include "audit/neighbours.h"
#include "base/files.h"
#include "base/text.h"
#include "engine/judge.h"
#include "engine/plan.h"
#include "engine/snapshot.h"
#include "engine/wording.h"
#include "package/read.h"

namespace wheelgate {
namespace {

// A scan keeps little Python source, so the few files that findings point at are read again. A file that is on an index
// is not fetched again for that.
void add_source_lines(const Input& input, const Package& package, std::span<Outcome> outcomes) {
  quote_source_lines(outcomes, package);
  const ScanOptions options{.only = files_to_quote(outcomes, package)};
  if (options.only.empty() || input.path.empty()) return;
  const ScanPlan plan{.texts = {Probe{}}};
  try {
    quote_source_lines(outcomes, input.source != nullptr ? read_package(*input.source, input.path, plan, options)
                                                         : read_package(input.path, plan, options));
  } catch (const Error&) {
    return;  // the findings stand without their lines
  }
}

}  // namespace

Selection select_rules(const Run& run, const Policy& policy, std::initializer_list<Scope> scopes) {
  // A rule file serves every command, but --select speaks of this run alone.
  for (const Rule* rule : policy.selected) {
    if (run.rules.select.empty() || !policy.demanded.contains(rule->id) || std::ranges::contains(scopes, rule->scope()))
      continue;
    fail(ErrorKind::usage, "--select: only {} runs '{}'",
         rule->scope() == Scope::change ? "`diff`" : "`check` or `release`", rule->id);
  }
  Selection selection{.rules = policy.selected};
  std::erase_if(selection.rules, [&](const Rule* rule) { return !std::ranges::contains(scopes, rule->scope()); });
  if (selection.rules.empty()) {
    fail(ErrorKind::usage,
         "none of the selected rules is for this command: `diff` runs the rules about change, and no others");
  }
  selection.queries = summary_queries(selection.rules);
  return selection;
}

Results audit_packages(Run& run, const Inputs& inputs, const Policy& policy, const Selection& selection,
                       unsigned jobs) {
  std::vector<std::string> names;
  names.reserve(inputs.found.size());
  for (const Input& input : inputs.found) names.emplace_back(base_name(input.name));
  const auto judge = [&](const Input& input, const Package* package, const Beside& beside) {
    Audit audit;
    if (input.is_snapshot) {
      std::vector<FactSummary> summaries = decode_snapshot(read_file(input.path), selection.queries);
      for (const FactSummary& summary : summaries) {
        audit.outcomes.append_range(judge_snapshot(selection.rules, summary.identity));
        audit.packages.push_back({summary.identity});
      }
      return Results{std::move(audit), std::move(summaries)};
    }
    Identity identity = identity_of(*package);
    identity.file = input.name;
    FactReader reader(policy, *package, beside.alongside);
    if (beside.neighbours.size() < beside.alongside.size() && !opens_libraries(*package, *policy.knowledge))
      reader.set_neighbours(beside.neighbours);
    reader.set_inputs(names);
    // The next three calls share the package's steps, so their order is fixed and the rules come first.
    audit.outcomes = judge_package(policy, selection.rules, identity, reader);
    if (package->format == PackageFormat::tree && !audit.outcomes.empty() &&
        !has_judged_anything(policy, *package, audit.outcomes)) {
      fail(ErrorKind::usage, "the folder has no package, binary or script in it, so no rule had anything to judge");
    }
    add_source_lines(input, *package, audit.outcomes);
    Results results{std::move(audit)};
    results.summaries.push_back(make_summary(identity, reader, selection.queries));
    results.audit.packages.push_back(
        {identity, remarks_on(identity, reader), input.source == nullptr ? input.path : "", package->is_unpacked});
    return results;
  };

  std::vector<Input> all = inputs.found;
  for (const std::string& path : inputs.snapshots) all.push_back({.name = path, .path = path, .is_snapshot = true});
  auto each = read_in_workers(run, all, plan_scan(policy, selection.rules, selection.queries), jobs, judge);
  Results results;
  for (size_t i = 0; i < all.size(); ++i) {
    if (each[i]) {
      std::ranges::move(each[i]->audit.outcomes, std::back_inserter(results.audit.outcomes));
      std::ranges::move(each[i]->audit.packages, std::back_inserter(results.audit.packages));
      std::ranges::move(each[i]->summaries, std::back_inserter(results.summaries));
    } else {
      results.audit.outcomes.append_range(judge_unreadable(selection.rules, all[i].name, each[i].error()));
      results.audit.errors.push_back({all[i].name, each[i].error().what()});
    }
  }
  results.audit.errors.append_range(inputs.errors);
  std::ranges::stable_sort(results.summaries, {},
                           [](const FactSummary& summary) -> auto& { return summary.identity.file; });
  return results;
}

}  // namespace wheelgate
