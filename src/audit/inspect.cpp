#include <algorithm>

#include "audit/workers.h"
#include "base/text.h"
#include "engine/plan.h"
#include "engine/redaction.h"
#include "policy/query.h"
#include "report/overview.h"

namespace wheelgate {

InspectResult inspect(Run& run, const std::string& path, const std::vector<std::string>& facts,
                      const std::vector<std::string>& files) {
  const LimitScope limits(run.limits);
  const Inputs inputs{find_packages({&path, 1})};
  if (inputs.found.size() > 1) {
    fail(ErrorKind::usage, "{} holds {} packages; name one of them", path, inputs.found.size());
  }
  const Policy policy = load_rules(run, inputs.paths());
  Tree selection = Tree::table();
  if (!files.empty()) selection.add("files", files);
  std::vector<Query> queries;
  for (const std::string& name : facts.empty() ? overview_facts() : facts) {
    queries.push_back(parse_query(selection, find_fact(policy.facts, name)));
  }

  const auto read_facts = [&](const Input& /*input*/, const Package* package, const Beside& beside) {
    Results results;
    const FactReader reader(policy, *package, beside.alongside);
    FactSummary& summary = results.summaries.emplace_back(identity_of(*package));
    for (const Query& query : queries) summary.readings[query.fact->name] = reader.read(query);
    const Filter& filter = queries.front().files;
    const auto is_selected = [&](const Member& member) { return filter.matches(member.path); };
    if (!filter.included().empty() && std::ranges::none_of(package->members, is_selected)) {
      results.audit.notices.emplace_back("--files selects nothing");
    }
    return results;
  };
  auto results = std::move(read_in_workers(run, inputs.found, plan_scan(policy, {}, queries), run.jobs, read_facts)[0]);
  if (!results) fail(results.error().kind(), "{}: {}", inputs.found[0].path, results.error().what());
  hide_secrets(results->summaries, run.redactor);
  InspectResult result{{std::move(results->summaries[0].identity), std::move(results->summaries[0].readings)}};
  result.gaps.insert_range(results->audit.notices);
  for (const auto& [name, reading] : result.inspection.facts) {
    for (const auto& [file, problem] : reading.unread)
      result.gaps.insert(text("could not read {}: {}", file, problem.message));
  }
  return result;
}

}  // namespace wheelgate
