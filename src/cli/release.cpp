#include "engine/release.h"

#include "cli/console.h"
#include "cli/published.h"
#include "cli/rule_loading.h"
#include "cli/verdict.h"
#include "facts/index_dependencies.h"

namespace wheelgate {
namespace {

// The judge says what it lacks and the registry fetches that, one level of dependencies at a time.
void follow_dependencies(Registry& registry, IndexRelease& release, const Policy& policy) {
  try {
    while (true) {
      const Wants wants = wanted_for_dependencies(release, policy.tables, policy.targets);
      if (wants.empty()) return;
      registry.supply(wants, release.catalog);
    }
  } catch (const Error& error) {
    release.catalog.failure = error.what();
  }
}

std::vector<const Rule*> rules_about(std::string_view fact, const Agenda& agenda) {
  std::vector<const Rule*> rules = agenda.rules;
  std::erase_if(rules, [&](const Rule* rule) { return rule->query.fact->name != fact; });
  return rules;
}

std::vector<Outcome> judge_published(Registry& registry, Published& published, const Policy& policy,
                                     const Agenda& agenda) {
  auto& [release, examination] = published;
  if (release.files.empty()) return {};
  if (examination.digests.empty()) {
    // That no file can be read may well be because the bytes served are not the bytes listed.
    const Digest stand_in{.identity = {.name = release.name, .version = release.version}};
    return judge_releases(policy, rules_about("index-hash-difference", agenda), {&stand_in, 1}, false, &release);
  }
  if (!rules_about("unmet-dependency", agenda).empty()) follow_dependencies(registry, release, policy);
  // A file that could not be fetched must not look like a hole in the release.
  return judge_releases(policy, agenda.rules, examination.digests, examination.audit.errors.empty(), &release);
}

}  // namespace

ExitStatus run_release(const Options& options) {
  const Inputs local = find_inputs(std::span(options.operands).subspan(1));
  for (const InputError& error : local.errors) fail(ErrorKind::io, "{}: {}", error.input, error.message);
  const Policy policy = load_rules(options.policy, local.paths());
  const Closing closing(options, policy);
  Agenda agenda = agenda_for(policy, options, {Scope::package, Scope::release});
  agenda.queries.append_range(closing.queries());
  Registry registry(registry_settings(options, policy));

  Published published = examine_published(registry, options.operands.front(), local.paths(), policy, agenda, options);
  Audit& audit = published.examination.audit;
  audit.outcomes.append_range(judge_published(registry, published, policy, agenda));
  return closing.close(std::move(audit), published.examination.digests);
}

}  // namespace wheelgate
