#include "audit/report_writer.h"

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <set>

#include "base/files.h"
#include "base/text.h"
#include "engine/judge.h"
#include "engine/redaction.h"
#include "engine/snapshot.h"
#include "engine/wording.h"
#include "platform/host.h"

namespace wheelgate {
namespace {

// In UTC, so that a waiver expires at the same moment on every runner.
std::string today() {
  using namespace std::chrono;
  const year_month_day date(floor<days>(system_clock::now()));
  return text("{:04}-{:02}-{:02}", int{date.year()}, unsigned{date.month()}, unsigned{date.day()});
}

const Format* find_format(std::string_view name) {
  const auto found = std::ranges::find(report_formats(), name, &Format::name);
  return found == report_formats().end() ? nullptr : &*found;
}

Baseline read_baseline(const std::string& path, const Redactor& redactor) {
  const std::string json = read_file(path);
  try {
    // An earlier release may have stored what is now hidden in the findings too.
    Baseline baseline;
    for (const auto& [key, count] : decode_baseline(json)) {
      baseline[{redactor.hidden(key.project), key.rule, redactor.hidden(key.file), redactor.hidden(key.value)}] +=
          count;
    }
    return baseline;
  } catch (const Error& error) {
    fail(ErrorKind::usage, "{}: {}", path, error.what());
  }
}

// A slip of the hand must not cost the user a package, a rule file or another report.
void check_destinations(const std::vector<std::string>& paths, const std::vector<std::string>& sources) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  std::set<std::string> taken;
  for (const std::string& source : sources) taken.insert(identity_of_file(source));
  for (const std::string& path : paths) {
    expect_writable(path);
    if (is_stream(path) && !fs::is_regular_file(path, ignored)) continue;
    static const Pattern package(R"(re:\.(whl|conda|zip|jar|egg|tgz|tar(\.\w+)?|so[\d.]*|dylib|dll|pyd|exe)$)");
    if (package.matches(lower(path)) || !taken.insert(identity_of_file(path)).second) {
      fail(ErrorKind::usage, "will not write {}: it names a package, an input or another output", path);
    }
  }
}

// `--snapshot a.txt b.whl`, with the flag's own word forgotten, must not replace a.txt.
void expect_own_file(const std::optional<std::string>& path, std::string_view mark, std::string_view what) {
  std::error_code ignored;
  if (!path || !std::filesystem::is_regular_file(*path, ignored) || is_stream(*path)) return;
  const std::string content = read_file(*path);
  if (content.empty() || content.contains(mark)) return;
  fail(ErrorKind::usage, "will not write {}: it exists, and is no {}", *path, what);
}

}  // namespace

// A rule file's `targets` serve all of a project's builds, while --target speaks of this run.
ReportWriter::ReportWriter(const Run& run, const ReportOptions& options, const Policy& policy,
                           std::span<const std::string> operands, Targets targets)
    : redactor_(run.redactor),
      options_(options),
      policy_(policy),
      checks_targets_(targets == Targets::checked && !run.rules.targets.empty()) {
  if (find_format(options.format) == nullptr) fail(ErrorKind::usage, "there is no report format '{}'", options.format);
  if (options.baseline) baseline_ = read_baseline(*options.baseline, redactor_);
  std::vector<std::string> paths;
  for (const std::string& output : options.outputs) {
    const size_t equals = output.find('=');
    const Format* format = find_format(output.substr(0, equals));
    if (format == nullptr || equals == std::string::npos || equals + 1 == output.size()) {
      fail(ErrorKind::usage,
           "--output {}: expected FORMAT=FILE with a format that --format takes, such as json=audit.json", output);
    }
    paths.push_back(outputs_.emplace_back(format, output.substr(equals + 1)).path);
  }
  if (options.new_baseline) paths.push_back(*options.new_baseline);
  if (options.snapshot) paths.push_back(*options.snapshot);
  std::vector<std::string> sources = policy.files;
  sources.append_range(operands);
  sources.append_range(run.alongside);
  if (options.baseline && options.baseline != options.new_baseline) sources.push_back(*options.baseline);
  check_destinations(paths, sources);
  expect_own_file(options.new_baseline, "\"wheelgate-baseline\"", "baseline");
  expect_own_file(options.snapshot, snapshot_magic, "snapshot");
}

std::vector<Query> ReportWriter::queries() const {
  std::vector<Query> queries;
  const auto add = [&](const Format* format) {
    if (format->queries != nullptr) queries.append_range(format->queries(policy_));
  };
  if (checks_targets_) queries.push_back(target_query(policy_));
  add(find_format(options_.format));
  for (const Output& output : outputs_) add(output.format);
  return queries;
}

AuditResult ReportWriter::finish(Audit audit, std::span<FactSummary> summaries) const {
  hide_secrets(audit, redactor_);
  const auto shows_facts = [](const Output& output) { return output.format->queries != nullptr; };
  if (shows_facts({find_format(options_.format)}) || std::ranges::any_of(outputs_, shows_facts))
    hide_secrets(summaries, redactor_);
  apply_waivers(audit, policy_, today());
  const Baseline baseline = options_.new_baseline ? make_baseline(audit, policy_) : baseline_;
  if (!baseline.empty()) apply_baseline(audit, policy_, baseline);
  conclude(audit, policy_, options_.fail_on);
  if (checks_targets_) require_inputs_for_targets(audit, policy_, summaries);
  if (options_.new_baseline && audit.verdict == Verdict::incomplete) {
    audit.notices.push_back(redactor_.hidden(*options_.new_baseline) + " was not written, as the audit is incomplete");
  } else if (options_.new_baseline) {
    write_file(*options_.new_baseline, encode_baseline(baseline));
  }

  word_findings(audit, policy_, redactor_, options_.shows_all || options_.fail_on == Severity::warning,
                options_.are_dependencies);
  Report report{audit, policy_, options_.shows_all, options_.shows_waivers, options_.fail_on, summaries};
  report.has_table = !options_.are_dependencies;
  for (const Output& output : outputs_) write_file(output.path, output.format->render(report));
  if (options_.format == "text") report.paint = options_.paint;
  std::string rendered = find_format(options_.format)->render(report);
  return {std::move(audit), std::move(rendered)};
}

}  // namespace wheelgate
