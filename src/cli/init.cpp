#include <filesystem>

#include "base/files.h"
#include "base/text.h"
#include "cli/audit.h"
#include "cli/console.h"
#include "cli/options.h"
#include "cli/rule_loading.h"
#include "engine/redaction.h"
#include "report/starter.h"

namespace wheelgate {
namespace {

constexpr const char* rule_file = "wheelgate.toml";

void expect_no_rule_file() {
  if (std::filesystem::exists(std::filesystem::symlink_status(rule_file))) {
    fail(ErrorKind::usage, "{} exists already, and init never overwrites a file", rule_file);
  }
}

// Rules that were drawn from half a package would refuse the whole one.
void expect_all_read(const Examination& examination) {
  for (const InputError& error : examination.audit.errors) fail(ErrorKind::io, "{}: {}", error.input, error.message);
  for (const Digest& digest : examination.digests) {
    for (const auto& [key, reading] : digest.readings) {
      for (const auto& [file, problem] : reading.unread) {
        fail(ErrorKind::io, "{}: could not read {}: {}", digest.identity.file, file, problem.message);
      }
    }
  }
}

}  // namespace

ExitStatus run_init(const Options& options) {
  expect_no_rule_file();
  expect_writable(rule_file);
  const Inputs inputs = find_inputs(options.operands);
  const Policy policy = load_rules(options.policy, inputs.paths());
  Examination examination = examine(inputs, policy, {.queries = starter_queries(policy)}, options);
  hide_secrets(examination.digests, redactor());
  expect_all_read(examination);

  std::vector<std::string> inherited = options.policy.extend;
  if (const auto path = options.policy.config ? options.policy.config : find_rule_file(inputs.paths()))
    inherited.push_back(*path);
  const std::string rules = render_starter(policy, examination.digests, inherited);
  expect_no_rule_file();
  write_file(rule_file, rules);
  print_report(text("Wrote {}. Read it, commit it, and run `wheelgate check` on each build.\n", rule_file));
  return exit_pass;
}

}  // namespace wheelgate
