#include "engine/release.h"

#include "audit/published.h"
#include "audit/report_writer.h"
#include "resolve/dependency_search.h"

namespace wheelgate {
namespace {

// The judge says what it lacks and the registry fetches that, one level of dependencies at a time.
void follow_dependencies(Registry& registry, IndexRelease& release, const Policy& policy) {
  try {
    while (true) {
      const Wants wants = wanted_for_dependencies(release, *policy.knowledge, policy.targets);
      if (wants.empty()) return;
      registry.supply(wants, release.catalog);
    }
  } catch (const Error& error) {
    release.catalog.failure = error.what();
  }
}

std::vector<const Rule*> rules_about(std::string_view fact, const Selection& selection) {
  std::vector<const Rule*> rules = selection.rules;
  std::erase_if(rules, [&](const Rule* rule) { return rule->query.fact->name != fact; });
  return rules;
}

std::vector<Outcome> judge_published(Registry& registry, Published& published, const Policy& policy,
                                     const Selection& selection) {
  auto& [release, results] = published;
  if (release.files.empty()) return {};
  if (results.summaries.empty()) {
    // That no file can be read may well be because the bytes served are not the bytes listed.
    const FactSummary stand_in{.identity = {.name = release.name, .version = release.version}};
    return judge_releases(policy, rules_about("index-hash-difference", selection), {&stand_in, 1}, false, &release);
  }
  if (!rules_about("unmet-dependency", selection).empty()) follow_dependencies(registry, release, policy);
  // A file that could not be fetched must not look like a hole in the release.
  return judge_releases(policy, selection.rules, results.summaries, results.audit.errors.empty(), &release);
}

}  // namespace

AuditResult release(Run& run, const std::string& wanted, std::span<const std::string> copies,
                    const ReportOptions& options) {
  const LimitScope limits(run.limits);
  const Inputs local = find_inputs(copies);
  for (const InputError& error : local.errors) fail(ErrorKind::io, "{}: {}", error.input, error.message);
  const Policy policy = load_rules(run, local.paths());
  const ReportWriter writer(run, options, policy, copies);
  Selection selection = select_rules(run, policy, {Scope::package, Scope::release});
  selection.queries.append_range(writer.queries());
  Registry registry(registry_settings(run.index, policy));

  Published published = audit_published(run, registry, wanted, local.paths(), policy, selection);
  Audit& audit = published.results.audit;
  audit.outcomes.append_range(judge_published(registry, published, policy, selection));
  return writer.finish(std::move(audit), published.results.summaries);
}

}  // namespace wheelgate
