#include "engine/release.h"

#include <filesystem>

#include "audit/published.h"
#include "audit/report_writer.h"
#include "index/url.h"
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

// A project's source folder often has the project's name, so a bare word is a path only if packages lie right there.
bool is_path(const std::string& operand) {
  namespace fs = std::filesystem;
  if (std::error_code ignored; operand.contains(':') || operand.contains('='))
    return starts_with_drive(operand) || fs::exists(operand, ignored);
  if (operand.contains('/') || !release_named_by(operand).empty()) return true;
  std::error_code ignored;
  return std::ranges::any_of(fs::directory_iterator(operand, ignored), [](const fs::directory_entry& entry) {
    return !release_named_by(entry.path().filename().string()).empty();
  });
}

std::string release_in(const Inputs& local) {
  std::set<std::string> releases;
  for (const std::string& path : local.paths()) releases.insert(release_named_by(base_name(path)));
  releases.erase("");
  if (releases.empty()) fail(ErrorKind::usage, "no wheel, sdist or conda package is there to name a release");
  if (releases.size() == 1) return *releases.begin();
  fail(ErrorKind::usage, "the files are of several releases, {}; name one before them",
       samples_of(std::vector(releases.begin(), releases.end()), 3));
}

}  // namespace

AuditResult release(Run& run, const std::string& subject, std::span<const std::string> more_copies,
                    const ReportOptions& options) {
  const LimitScope limits(run.limits);
  const bool is_named_by_files = is_path(subject);
  std::vector<std::string> copies(std::from_range, more_copies);
  if (is_named_by_files) copies.insert(copies.begin(), subject);
  const Inputs local = find_inputs(copies);
  for (const InputError& error : local.errors) fail(ErrorKind::io, "{}: {}", error.input, error.message);
  const std::string wanted = is_named_by_files ? release_in(local) : subject;
  run.index.is_conda |= is_named_by_files && std::ranges::all_of(local.paths(), [](const std::string& path) {
                          return path.ends_with(".conda") || path.ends_with(".tar.bz2");
                        });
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
