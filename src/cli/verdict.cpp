#include "cli/verdict.h"

#include <algorithm>
#include <array>
#include <ctime>
#include <filesystem>
#include <set>

#include "base/containment.h"
#include "base/files.h"
#include "base/text.h"
#include "cli/console.h"
#include "engine/judge.h"
#include "engine/redaction.h"
#include "engine/snapshot.h"

namespace wheelgate {
namespace {

// In UTC, so that a waiver expires at the same moment on every runner.
std::string today() {
  const std::time_t now = std::time(nullptr);
  std::tm date{};
  gmtime_r(&now, &date);
  return text("{:04}-{:02}-{:02}", date.tm_year + 1900, date.tm_mon + 1, date.tm_mday);
}

const Format* find_format(std::string_view name) {
  const auto found = std::ranges::find(report_formats(), name, &Format::name);
  return found == report_formats().end() ? nullptr : &*found;
}

Baseline read_baseline(const std::string& path) {
  const std::string json = read_file(path);
  try {
    // An earlier release may have stored what is now hidden in the findings too.
    Baseline baseline;
    for (const auto& [key, count] : decode_baseline(json)) {
      baseline[{redactor().hidden(key.project), key.rule, redactor().hidden(key.file), redactor().hidden(key.value)}] +=
          count;
    }
    return baseline;
  } catch (const Error& error) {
    fail(ErrorKind::usage, "{}: {}", path, error.what());
  }
}

// A slip of the hand must not cost the user a package, a rule file or another report.
void check_destinations(const std::vector<std::string>& paths, const Options& options, const Policy& policy) {
  namespace fs = std::filesystem;
  std::vector<std::string> sources = policy.files;
  sources.append_range(options.operands);
  sources.append_range(options.alongside);
  if (options.baseline && options.baseline != options.new_baseline) sources.push_back(*options.baseline);
  std::error_code ignored;
  std::set<fs::path> taken;
  for (const std::string& source : sources) taken.insert(fs::weakly_canonical(fs::absolute(source, ignored), ignored));
  for (const std::string& path : paths) {
    expect_writable(path);
    if (is_stream(path) && !fs::is_regular_file(path, ignored)) continue;
    static const Pattern package(R"(re:\.(whl|conda|zip|jar|egg|tgz|tar(\.\w+)?|so[\d.]*|dylib|dll|pyd|exe)$)");
    if (package.matches(path) || !taken.insert(fs::weakly_canonical(fs::absolute(path, ignored), ignored)).second) {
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

Closing::Closing(const Options& options, const Policy& policy) : options_(options), policy_(policy) {
  if (options.baseline) baseline_ = read_baseline(*options.baseline);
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
  check_destinations(paths, options, policy);
  expect_own_file(options.new_baseline, "\"wheelgate-baseline\"", "baseline");
  expect_own_file(options.snapshot, snapshot_magic, "snapshot");
}

// A rule file's `targets` serve all of a project's builds, while --target speaks of this run.
bool Closing::needs_inputs_for_targets() const {
  return !options_.policy.targets.empty() && options_.command != run_diff;
}

std::vector<Query> Closing::queries() const {
  std::vector<Query> queries;
  const auto add = [&](const Format* format) {
    if (format->queries != nullptr) queries.append_range(format->queries(policy_));
  };
  if (needs_inputs_for_targets()) queries.push_back(target_query(policy_));
  add(find_format(options_.format));
  for (const Output& output : outputs_) add(output.format);
  return queries;
}

ExitStatus Closing::close(Audit audit, std::span<Digest> digests) const {
  hide_secrets(audit, redactor());
  const auto shows_facts = [](const Output& output) { return output.format->queries != nullptr; };
  if (shows_facts({find_format(options_.format)}) || std::ranges::any_of(outputs_, shows_facts))
    hide_secrets(digests, redactor());
  apply_waivers(audit, policy_, today());
  const Baseline baseline = options_.new_baseline ? make_baseline(audit, policy_) : baseline_;
  if (!baseline.empty()) apply_baseline(audit, policy_, baseline);
  const Severity fail_on = options_.fail_on == "warning" ? Severity::warning : Severity::error;
  conclude(audit, policy_, fail_on);
  if (needs_inputs_for_targets()) require_inputs_for_targets(audit, policy_, digests);
  if (has_crashed() && audit.verdict != Verdict::incomplete) {
    audit.errors.push_back({"wheelgate", "it crashed and started again, which is a fault in wheelgate"});
    audit.verdict = Verdict::incomplete;
  }
  if (options_.new_baseline && audit.verdict == Verdict::incomplete) {
    audit.notices.push_back(redactor().hidden(*options_.new_baseline) + " was not written, as the audit is incomplete");
  } else if (options_.new_baseline) {
    write_file(*options_.new_baseline, encode_baseline(baseline));
  }

  Report report{audit, policy_, options_.shows_all, options_.shows_waivers, fail_on, digests};
  for (const Output& output : outputs_) write_file(output.path, output.format->render(report));
  if (options_.format == "text") report.paint = painter_for(options_.color);
  print_report(find_format(options_.format)->render(report));
  return audit.verdict == Verdict::pass ? exit_pass : audit.verdict == Verdict::fail ? exit_findings : exit_incomplete;
}

}  // namespace wheelgate
