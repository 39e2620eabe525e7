#pragma once

// The library's front. These functions print nothing. Their results and the files that they write have credentials
// hidden, but the text of an Error or a notice must go through the run's redactor before it is shown.

#include "base/limits.h"
#include "model/install_plan.h"
#include "model/outcome.h"
#include "policy/policy.h"
#include "report/inspection.h"
#include "secrets/redactor.h"

namespace wheelgate {

struct IndexOptions {
  std::string url;
  std::vector<std::string> extra_urls;
  std::vector<std::string> channels;
  bool is_conda = false;
  bool is_deep = false;
  unsigned connections = 8;
  unsigned timeout = 30;  // seconds, as `wait` is
  unsigned retries = 4;
  unsigned wait = 0;
};

std::shared_ptr<const SecretTable> builtin_secret_table();

// The settings of one run, and the redactor that serves all of its output. Runs share nothing.
struct Run {
  PolicyOptions rules;
  std::vector<std::string> alongside;  // packages that are read but not audited
  Limits limits;
  unsigned jobs = 1;
  IndexOptions index;
  // Optional. Gets the number of bytes read and the total, and two zeros when reading ends.
  std::function<void(uint64_t done, uint64_t total)> on_progress;
  std::function<void(std::string_view)> on_notice = [](std::string_view) {};
  Redactor redactor{builtin_secret_table()};
};

// What becomes of the findings of `check`, `release` and `diff`.
struct ReportOptions {
  std::string format = "text";
  std::vector<std::string> outputs;  // each FORMAT=FILE
  std::optional<std::string> baseline;
  std::optional<std::string> new_baseline;
  std::optional<std::string> snapshot;  // only `check` writes one
  Severity fail_on = Severity::error;
  bool shows_all = false;
  bool shows_waivers = false;
  Painter paint;
  bool are_dependencies = false;  // the packages are other people's, and the caller prints its own table of them
};

struct AuditResult {
  Audit audit;
  std::string report;  // in ReportOptions::format
};

AuditResult check(Run& run, std::span<const std::string> paths, const ReportOptions& options = {});
// `subject` is NAME or NAME==VERSION, or else a path whose files name the release. The release should equal those files
// and `more_copies`.
AuditResult release(Run& run, const std::string& subject, std::span<const std::string> more_copies,
                    const ReportOptions& options = {});
// Each side is a package, a snapshot, a folder of them, or NAME==VERSION.
AuditResult diff(Run& run, const std::string& old_name, const std::string& new_name, const ReportOptions& options = {});

struct DepsOptions {
  std::vector<std::string> pythons;   // X.Y or X.Y.Z; with none, each system's own
  std::vector<std::string> machines;  // with none, x86_64
  std::vector<std::string> extras;
  std::vector<std::string> groups;
  bool is_binary_only = false;
};
struct DepsResult {
  DepsAnswer answer;
  std::string report;  // in ReportOptions::format, which is text or json
};
// What each target would install for a requirements file, a lock file or a pyproject.toml.
DepsResult deps(Run& run, const std::string& path, const DepsOptions& wanted, const ReportOptions& options = {});

struct InspectResult {
  Inspection inspection;
  std::set<std::string> gaps;  // what the inspection lacks, such as a member that could not be read
};
// With no `facts` it reads those of the overview. `files` are globs that select members.
InspectResult inspect(Run& run, const std::string& path, const std::vector<std::string>& facts,
                      const std::vector<std::string>& files = {});

enum class SbomFormat { cyclonedx, spdx };
struct SbomResult {
  std::string document;        // JSON
  std::set<std::string> gaps;  // as for `inspect`
};
// The software bill of materials of one package, environment or image.
SbomResult sbom(Run& run, const std::string& path, SbomFormat format = SbomFormat::cyclonedx);

// Writes a new rule file that the packages at `paths` pass.
void init(Run& run, std::span<const std::string> paths, const std::string& rule_file);

// Like `load_policy`, but it shows the rule files to the redactor and hides the credentials in their texts.
Policy load_rules(Run& run, std::span<const std::string> audited = {});
// Describes a rule or a fact.
std::string explain(Run& run, const std::string& name, const Painter& paint = {});

struct RuleTestResults {
  size_t passed = 0;
  std::vector<std::string> failures;
  std::string reports;  // with `shows_reports`: what `check` would print for each example that breaks its rule
};
RuleTestResults test_rules(Run& run, bool includes_builtin, bool shows_reports = false);

}  // namespace wheelgate
