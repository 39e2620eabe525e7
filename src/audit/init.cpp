#include <filesystem>

#include "audit/packages.h"
#include "engine/redaction.h"
#include "report/starter.h"

namespace wheelgate {
namespace {

void expect_absent(const std::string& rule_file) {
  if (std::filesystem::exists(std::filesystem::symlink_status(rule_file))) {
    fail(ErrorKind::usage, "{} exists already, and init never overwrites a file", rule_file);
  }
}

// Rules that were drawn from half a package would refuse the whole one.
void expect_all_read(const Results& results) {
  for (const InputError& error : results.audit.errors) fail(ErrorKind::io, "{}: {}", error.input, error.message);
  for (const FactSummary& summary : results.summaries) {
    for (const auto& [key, reading] : summary.readings) {
      for (const auto& [file, problem] : reading.unread) {
        fail(ErrorKind::io, "{}: could not read {}: {}", summary.identity.file, file, problem.message);
      }
    }
  }
}

}  // namespace

void init(Run& run, std::span<const std::string> paths, const std::string& rule_file) {
  const LimitScope limits(run.limits);
  expect_absent(rule_file);
  expect_writable(rule_file);
  const Inputs inputs = find_inputs(paths);
  const Policy policy = load_rules(run, inputs.paths());
  Results results = audit_packages(run, inputs, policy, {.queries = starter_queries(policy)}, run.jobs);
  hide_secrets(results.summaries, run.redactor);
  expect_all_read(results);

  std::vector<std::string> inherited = run.rules.extend;
  if (const auto path = run.rules.config ? run.rules.config : find_rule_file(inputs.paths()))
    inherited.push_back(*path);
  const std::string rules = render_starter(policy, results.summaries, inherited);
  expect_absent(rule_file);
  write_file(rule_file, rules);
}

}  // namespace wheelgate
