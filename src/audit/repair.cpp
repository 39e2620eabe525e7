// A worker process plans each repair, writes the new wheel into a scratch file, reads that back and judges it. Only
// then does the supervisor copy it to its place, in one step.

#include "audit/repair.h"

#include <deque>
#include <filesystem>

#include "analysis/claims.h"
#include "audit/build_machine.h"
#include "audit/packages.h"
#include "audit/provenance.h"
#include "audit/repair_environment.h"
#include "audit/report_writer.h"
#include "audit/sbom.h"
#include "engine/judge.h"
#include "engine/plan.h"
#include "loader/earned_tag.h"
#include "platform/host.h"
#include "repair/plan.h"
#include "report/repair_plan.h"
#include "write/wheel_writer.h"

namespace wheelgate {
namespace {

namespace fs = std::filesystem;

// The rules about platforms and loading, and those that would show a fault in what was written.
std::vector<const Rule*> proof_rules(const Run& run, const Policy& policy) {
  constexpr std::array groups{"Platform", "Loading"};
  constexpr std::array ids{"ambiguous-zip",   "corrupt-archive",    "malformed-binary",  "native-in-pure-wheel",
                           "record-mismatch", "wheel-tag-mismatch", "wrong-architecture"};
  std::vector<const Rule*> rules = select_rules(run, policy, {Scope::package}).rules;
  std::erase_if(rules, [&](const Rule* rule) {
    return !std::ranges::contains(groups, rule->group) && !std::ranges::contains(ids, rule->id);
  });
  return rules;
}

void excuse_exclusions(std::vector<Outcome>& outcomes, const RepairPlan& plan) {
  for (Outcome& outcome : outcomes) {
    if (outcome.rule != "unresolved-library" && outcome.rule != "needs-vc-redistributable") continue;
    std::erase_if(outcome.findings, [&](const Finding& finding) {
      return std::ranges::contains(plan.trusted, lower(finding.value.text), lower);
    });
  }
}

// `check` sees only the wheel's own binaries, so it may have named an older tag than the plan gives.
std::optional<std::string> tag_before_bundling(const Analysis& wheel, const RepairSettings& settings,
                                               const RepairPlan& plan) {
  if (!settings.platform.empty() || settings.keeps_tags || !plan.refusals.empty() || plan.platforms.empty() ||
      std::ranges::none_of(plan.binaries, &PlannedBinary::is_bundled))
    return std::nullopt;
  const Platform given = parse_platform(plan.platforms.front());
  if (given.libc != Libc::glibc || plan.platforms == wheel.package.platforms) return std::nullopt;
  for (const EarnedTag& earned : earned_linux_tags(wheel)) {
    const Platform own = parse_platform(earned.by_symbols);
    if (own.libc == given.libc && own.machines == given.machines && own.floor < given.floor) return earned.by_symbols;
  }
  return std::nullopt;
}

struct Repairer {
  const RepairOptions& options;
  const Policy& policy;
  std::vector<const Rule*> rules;
  const Redactor& redactor;
  ScanPlan scan;       // for planning and for the proof
  ScanPlan full_scan;  // for the SBOM as well
  int level = compression_level(options);
  uint64_t time = source_date();

  // The audit's notices are the steps, its errors the refusals, and its one package is the new wheel.
  Audit repair(const Input& input, const Package& package, std::span<const Package* const> alongside,
               ScratchFile& output) const {
    Analysis analysis(package, *policy.knowledge);
    analysis.neighbours = analysis.alongside = alongside;
    const RepairSettings settings = with_environment(options.settings, oldest_claim(analysis).os);
    RepairPlan plan;
    std::optional<std::string> own_tag;
    Effort().run([&] {
      plan = plan_repair(analysis, settings, open_build_machine(settings.sysroot, scan));
      own_tag = tag_before_bundling(analysis, settings, plan);
    });
    Audit audit{.packages = {{{.file = plan.file}}}, .notices = describe_plan(plan)};
    if (own_tag)
      audit.notices.push_back(text(
          "note   the bundled libraries need a newer system than {}, which the wheel's own binaries allow", *own_tag));
    for (const std::string& refusal : plan.refusals) audit.errors.push_back({input.name, refusal});
    if (options.is_dry_run || !plan.refusals.empty()) return audit;

    for (const auto& [path, reason] : write(input, package, plan, output))
      audit.notices.push_back(text("note   only wheelgate's own readers have confirmed {}: {}", path, reason));
    const Package result = read_package(FileSource(output), plan.file, scan, {});
    audit.packages = {{identity_of(result)}};
    audit.outcomes = judge_package(policy, rules, audit.packages[0].identity, FactReader(policy, result, alongside));
    excuse_exclusions(audit.outcomes, plan);
    return audit;
  }

  // Returns the binaries that LIEF has not confirmed, each with the reason.
  std::map<std::string, std::string> write(const Input& input, const Package& package, const RepairPlan& plan,
                                           ScratchFile& output) const {
    const FileSource wheel(input.path);
    WheelWriter writer(wheel, package, level);
    writer.apply(plan, full_scan);
    add_provenance(writer, plan, options.settings.sysroot, policy, redactor);
    writer.finish(time, [&](std::string_view bytes) { output.append(bytes); });
    return writer.unconfirmed();
  }
};

void check_folders(RepairOptions& options) {
  RepairSettings& settings = options.settings;
  std::error_code error;
  if (options.folder.empty() || (fs::exists(options.folder, error) && !fs::is_directory(options.folder, error)))
    fail(ErrorKind::usage, "--wheel-dir: '{}' is not a folder", options.folder);
  if (settings.folder_suffix.contains("..") || settings.folder_suffix.contains('\\'))
    fail(ErrorKind::usage, "--lib-sdir: '{}' must stay inside the wheel", settings.folder_suffix);
  const std::string_view top = std::string_view(settings.folder_suffix).substr(0, settings.folder_suffix.find('/'));
  if (top.ends_with(".data") || top.ends_with(".dist-info"))
    fail(ErrorKind::usage, "--lib-sdir: installers give a folder that ends in '{}' another meaning", top);
  if (settings.sysroot.empty()) return;
  if (!fs::is_directory(settings.sysroot, error))
    fail(ErrorKind::usage, "--sysroot: {} is not a folder", settings.sysroot);
  settings.sysroot = fs::canonical(settings.sysroot).generic_string();
  if (settings.sysroot == "/") settings.sysroot.clear();
}

class Publisher {
 public:
  Publisher(const RepairOptions& options, std::vector<std::string> inputs)
      : options_(options), taken_(std::move(inputs)) {}

  // Returns the path.
  std::string publish(const std::string& name, const ScratchFile& wheel) {
    const std::string path = (fs::path(options_.folder) / name).generic_string();
    for (const std::string& other : taken_) {
      if (std::error_code ignored; path == other || fs::equivalent(path, other, ignored))
        fail(ErrorKind::usage, "will not write {}: it is an input, or the result of another one", path);
    }
    taken_.push_back(path);
    if (options_.is_dry_run) return path;
    std::error_code error;
    fs::create_directories(options_.folder, error);
    if (error) fail(ErrorKind::io, "cannot make {}: {}", options_.folder, cause_of(error));
    write_file(path, InputFile(wheel));
    return path;
  }

 private:
  const RepairOptions& options_;
  std::vector<std::string> taken_;
};

void conclude_proof(const ReportWriter& reports, Audit audit, RepairResult& result) {
  AuditResult proof = reports.finish(std::move(audit), {});
  result.verdict = proof.audit.verdict;
  result.warnings = std::ranges::count(proof.audit.outcomes, Status::failed, &Outcome::status);
  if (result.verdict == Verdict::pass) return;
  result.report = std::move(proof.report);
  result.errors.emplace_back(
      "The repaired wheel does not pass the platform and loading rules. To accept a finding, pass --ignore and its "
      "rule.");
}

}  // namespace

std::vector<RepairResult> repair(Run& run, std::span<const std::string> paths, RepairOptions options) {
  const LimitScope limits(run.limits);
  check_folders(options);
  const Inputs inputs{find_packages(paths)};
  const Policy policy = load_rules(run, inputs.paths());
  Repairer repairer{options, policy, proof_rules(run, policy), run.redactor};
  repairer.scan = plan_scan(policy, repairer.rules, {});
  repairer.full_scan = plan_scan(policy, repairer.rules, sbom_queries(policy));
  add_repair_probes(repairer.scan);
  add_repair_probes(repairer.full_scan);
  const ReportOptions report_options{.paint = options.paint};
  const ReportWriter reports(run, report_options, policy, paths, ReportWriter::Targets::unchecked);

  std::deque<ScratchFile> wheels(inputs.found.size());
  const auto work = [&](const Input& input, const Package* package, const Beside& beside) {
    return Results{repairer.repair(input, *package, beside.alongside, wheels[&input - inputs.found.data()])};
  };
  auto outcomes = read_in_workers(run, inputs.found, repairer.full_scan, run.jobs, work);

  std::vector<std::string> sources = inputs.paths();
  for (const Input& other : find_packages(run.alongside)) sources.push_back(other.path);
  Publisher publisher(options, std::move(sources));
  std::vector<RepairResult> results(outcomes.size());
  for (size_t i = 0; i < results.size(); ++i) {
    RepairResult& result = results[i] = {.input = inputs.found[i].path};
    try {
      if (!outcomes[i]) throw Error(outcomes[i].error());
      Audit& audit = outcomes[i]->audit;
      const std::string name = audit.packages.at(0).identity.file;
      result.steps = std::exchange(audit.notices, {});
      for (const InputError& refusal : audit.errors) result.errors.push_back(refusal.message);
      result.verdict = result.errors.empty() ? Verdict::pass : Verdict::fail;
      if (result.errors.empty() && !options.is_dry_run) conclude_proof(reports, std::move(audit), result);
      if (result.errors.empty()) result.output = publisher.publish(name, wheels[i]);
    } catch (const Error& error) {
      result.verdict = Verdict::incomplete;
      result.errors.emplace_back(error.what());
    }
    for (std::string& line : result.steps) line = run.redactor.hidden(line);
    for (std::string& line : result.errors) line = run.redactor.hidden(line);
  }
  return results;
}

}  // namespace wheelgate
