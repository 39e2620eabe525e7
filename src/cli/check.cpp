#include "base/files.h"
#include "base/text.h"
#include "cli/audit.h"
#include "cli/console.h"
#include "cli/options.h"
#include "cli/rule_loading.h"
#include "cli/verdict.h"
#include "engine/redaction.h"
#include "engine/release.h"
#include "engine/snapshot.h"

namespace wheelgate {
namespace {

// One package named on its own, or a runner's share on its way into a snapshot, makes no claim to be a release.
bool is_whole_release(const Options& options, const Inputs& inputs) {
  const bool is_one_package =
      inputs.found.size() == 1 && inputs.snapshots.empty() && inputs.paths() == options.operands;
  return !is_one_package && !options.snapshot;
}

// Half a snapshot would pass for a whole one later.
void write_snapshot(const std::string& path, Examination& examination) {
  hide_secrets(examination.digests, redactor());
  for (const Digest& digest : examination.digests) {
    for (const auto& [key, reading] : digest.readings) {
      if (reading.error.empty()) continue;
      examination.audit.notices.push_back(
          text("a snapshot of {} lacks a fact: {}", digest.identity.file, reading.error));
      break;
    }
  }
  if (examination.audit.errors.empty()) return write_file(path, encode_snapshot(examination.digests));
  examination.audit.notices.push_back(path + " was not written, as an input could not be read");
}

}  // namespace

ExitStatus run_check(const Options& options) {
  const Inputs inputs = find_inputs(options.operands);
  PolicyOptions for_audit = options.policy;
  for_audit.builtin_tests = BuiltinTests::skip;
  const Policy policy = load_rules(for_audit, inputs.paths());
  const Closing closing(options, policy);
  Agenda agenda = agenda_for(policy, options, {Scope::package, Scope::release});
  agenda.queries.append_range(closing.queries());
  if (options.snapshot) agenda.queries.append_range(snapshot_queries(policy));

  Examination examination = examine(inputs, policy, agenda, options);
  if (!inputs.snapshots.empty()) hide_secrets(examination.digests, redactor());
  examination.audit.outcomes.append_range(
      judge_releases(policy, agenda.rules, examination.digests, is_whole_release(options, inputs)));
  if (options.snapshot) write_snapshot(*options.snapshot, examination);
  return closing.close(std::move(examination.audit), examination.digests);
}

}  // namespace wheelgate
