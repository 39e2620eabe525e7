#include <algorithm>
#include <set>

#include "base/text.h"
#include "cli/console.h"
#include "cli/inputs.h"
#include "cli/options.h"
#include "cli/rule_loading.h"
#include "engine/plan.h"
#include "engine/redaction.h"
#include "policy/query.h"
#include "report/overview.h"

namespace wheelgate {
namespace {

std::vector<Query> queries_for(const Options& options, const Policy& policy) {
  Tree selection = Tree::table();
  if (!options.files.empty()) selection.add("files", options.files);
  std::vector<Query> queries;
  for (const std::string& name : options.facts.empty() ? overview_facts() : options.facts) {
    queries.push_back(parse_query(selection, find_fact(policy.facts, name)));
  }
  return queries;
}

// Says what the output lacks; true if it lacks nothing.
bool report_gaps(const Inspection& inspection, const Package& package, const Filter& files) {
  std::set<std::string> gaps;
  for (const auto& [name, reading] : inspection.facts) {
    for (const auto& [file, problem] : reading.unread)
      gaps.insert(text("could not read {}: {}", file, problem.message));
  }
  const auto is_selected = [&](const Member& member) { return files.matches(member.path); };
  if (!files.included().empty() && std::ranges::none_of(package.members, is_selected))
    gaps.insert("--files selects nothing");
  for (const std::string& gap : gaps) print_error(text("{}: {}", package.file, gap));
  return gaps.empty();
}

}  // namespace

ExitStatus run_inspect(const Options& options) {
  const Inputs inputs = find_inputs(options.operands);
  if (inputs.found.size() > 1) {
    fail(ErrorKind::usage, "{} holds {} packages; inspect takes one", options.operands.front(), inputs.found.size());
  }
  const Policy policy = load_rules(options.policy, inputs.paths());
  const std::vector<Query> queries = queries_for(options, policy);
  const ScanPlan plan = plan_scan(policy, {}, queries);

  const std::vector<Package> packages = read_all(options.operands, plan, options);
  const std::vector<Package> alongside = read_all(options.alongside, plan, options);
  const FactReader reader(policy, packages.front(), alongside);
  Digest digest{.identity = identity_of(packages.front())};
  for (const Query& query : queries) digest.readings[query.fact->name] = reader.read(query);
  hide_secrets({&digest, 1}, redactor());
  const Inspection inspection{std::move(digest.identity), std::move(digest.readings)};

  const Painter paint = painter_for(options.color);
  if (options.format == "json") {
    print_report(render_facts_as_json(inspection));
  } else {
    print_report(options.facts.empty() ? render_overview(inspection, options.shows_all, paint)
                                       : render_facts(inspection, paint));
  }
  return report_gaps(inspection, packages.front(), queries.front().files) ? exit_pass : exit_incomplete;
}

}  // namespace wheelgate
