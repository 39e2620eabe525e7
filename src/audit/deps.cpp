#include <deque>

#include "audit/deps_contents.h"
#include "audit/published.h"
#include "audit/report_writer.h"
#include "index/url.h"
#include "manifest/read.h"
#include "report/deps.h"
#include "resolve/locked.h"
#include "resolve/solver.h"

namespace wheelgate {
namespace {

std::string machine_named(const std::string& written) {
  const std::vector<Machine> machines = parse_platform("linux_" + lower(written)).machines;
  std::string name = machines == std::vector{Machine::arm} ? lower(written)
                     : machines.size() == 1                ? std::string(to_string(machines.front()))
                                                           : "";
  if (std::ranges::contains(linux_machines, name)) return name;
  fail(ErrorKind::usage, "unknown --machine '{}': expected one of {}", written,
       join(std::vector<std::string>(linux_machines.begin(), linux_machines.end()), ", "));
}

void set_python(Installer& installer, const std::string& written) {
  static const Pattern form(R"(re:^(2\.7|3\.[1-9]?\d)(\.\d{1,3})?t?$)");
  if (!form.matches(written))
    fail(ErrorKind::usage, "--python '{}': expected a version such as 3.12, 3.11.2 or 3.14t", written);
  const DottedVersion version(written);
  installer.python = {"cp", static_cast<int>(version[0]), static_cast<int>(version[1]),
                      written.ends_with('t') ? "t" : ""};
  if (version.size() > 2) installer.patch = version[2];
}

struct Target {
  Installer installer;
  InstallPlan plan;
};

// Each system with each machine and each Python. A lock is for an installer that is newer than any system's own pip.
std::vector<Target> targets_of(std::span<const TargetSystem> systems, const DepsOptions& wanted, bool is_lock) {
  std::vector<Target> targets;
  for (const TargetSystem& system : systems) {
    for (const std::string& machine : wanted.machines.empty() ? std::vector<std::string>{"x86_64"} : wanted.machines) {
      for (const std::string& python :
           wanted.pythons.empty() ? std::vector{to_string(system.python)} : wanted.pythons) {
        const bool has_stock_pip = wanted.pythons.empty() && !is_lock;
        Target target{{.platform = platform_on(system, machine_named(machine)),
                       .system = &system,
                       .has_stock_pip = has_stock_pip},
                      {system.name, python, machine_named(machine), has_stock_pip ? system.pip : ""}};
        set_python(target.installer, python);
        const auto is_same = [&](const Target& other) { return other.plan.name() == target.plan.name(); };
        if (std::ranges::none_of(targets, is_same)) targets.push_back(std::move(target));
      }
    }
  }
  return targets;
}

std::string refusal_of(const Manifest& manifest, const Target& target) {
  if (!target.installer.meets(manifest.requires_python)) {
    return text("it requires Python {}; name another with --python", manifest.requires_python);
  }
  const auto holds = [&](const Marker& marker) {
    return newest_patch(marker, target.installer.environment(), true).has_value();
  };
  const bool is_covered = manifest.environments.empty() || std::ranges::any_of(manifest.environments, holds);
  return is_covered ? "" : "it was locked for other environments";
}

// The command line and the rule file outrank the file's own options, which outrank the installers' settings.
RegistrySettings settings_for(Manifest& manifest, InstallerSettings settings, const Run& run, const Policy& policy) {
  if (!manifest.index_url.empty()) settings.replace_indexes(manifest.index_url);
  settings.has_no_index |= manifest.has_no_index;
  settings = with_options(std::move(settings), run.index, policy);
  settings.extra.append_range(manifest.extra_index_urls);
  settings.links.append_range(manifest.links);
  settings.http.trusted_hosts.append_range(manifest.trusted_hosts);
  bool needs_index = manifest.kind == Manifest::Kind::requirements;
  for (LockedPackage& package : manifest.locked) {
    needs_index |= package.index.empty() && !package.files.empty() && !package.files.front().may_be_local;
    if (package.index.empty()) continue;
    package.index = run.index.url.empty() ? package.index : run.index.url;
  }
  try {
    if (needs_index && settings.main.url.empty() && !settings.has_no_index) settings.main.url = default_index();
  } catch (const Error&) {
    // A lock has the address of each file, and needs an index only to find newer versions.
    if (manifest.kind == Manifest::Kind::requirements) throw;
  }
  return {RegistryKind::python, settings.sources(), settings.http};
}

void adopt_addresses(Manifest& manifest, Registry& registry) {
  for (ProjectSource& source : manifest.sources) {
    if (is_http_url(source.file.url)) source.file.url = registry.adopt(source.file.url);
  }
  for (LockedPackage& package : manifest.locked) {
    if (package.index.contains('@')) package.index = registry.adopt(package.index);
    for (IndexFile& file : package.files) {
      if (file.url.contains('@')) file.url = registry.adopt(file.url);
    }
  }
}

// The targets say what they lack and the registry fetches all of that at once, until nothing is lacking.
void make_plans(const Manifest& manifest, Registry& registry, std::vector<Target>& targets) {
  Catalog catalog;
  std::deque<std::pair<Target*, Solver>> open;
  for (Target& target : targets) {
    target.plan.refusal = refusal_of(manifest, target);
    if (target.plan.refusal.empty()) open.emplace_back(&target, Solver(manifest, target.installer, catalog));
  }
  while (!open.empty()) {
    Wants all;
    for (size_t count = open.size(); count > 0; --count, open.pop_front()) {
      auto& [target, solver] = open.front();
      Wants wants;
      target->plan.picks = manifest.kind == Manifest::Kind::requirements
                               ? solver.solve(wants)
                               : picks_of_lock(manifest, target->installer, catalog, wants);
      if (wants.empty()) add_chains(target->plan);
      if (!wants.empty()) open.emplace_back(target, std::move(solver));
      all.projects.merge(wants.projects);
      all.files.merge(wants.files);
    }
    registry.supply(all, catalog);
  }
  registry.disconnect();
}

Verdict verdict_of(const DepsAnswer& answer, Severity fail_on) {
  if (!answer.errors.empty()) return Verdict::incomplete;
  const auto fails = [&](const auto& entry) {
    const Pick& pick = entry.second;
    return pick.kind == Pick::Kind::nothing || (fail_on == Severity::warning && !pick.reason.empty());
  };
  const bool has_failed = std::ranges::any_of(answer.plans, [&](const InstallPlan& plan) {
    return !plan.refusal.empty() || std::ranges::any_of(plan.picks, fails);
  });
  return has_failed ? Verdict::fail : Verdict::pass;
}

void hide_secrets(DepsAnswer& answer, const Redactor& redactor) {
  redactor.hide(answer.file);
  for (std::string& error : answer.errors) redactor.hide(error);
  for (InstallPlan& plan : answer.plans) {
    for (auto& [name, pick] : plan.picks) {
      if (pick.file) pick.file->url.clear();
      for (std::string* one : {&pick.reason, &pick.origin}) redactor.hide(*one);
      if (!pick.chain.empty()) redactor.hide(pick.chain.front());
    }
  }
}

}  // namespace

DepsResult deps(Run& run, const std::string& path, const DepsOptions& wanted, const ReportOptions& options) {
  const LimitScope limits(run.limits);
  const Policy policy = load_rules(run);
  const std::vector<TargetSystem> systems = policy.knowledge->get<SystemsTable>().named(policy.targets);
  if (systems.empty()) fail(ErrorKind::usage, "name a system with --target, such as --target rhel-9");
  if (!run.index.is_deep && (!run.rules.select.empty() || !run.alongside.empty())) {
    fail(ErrorKind::usage, "--select and --with need --deep");
  }
  const InstallerSettings settings =
      installer_settings(path.ends_with(".toml") || path.ends_with(".lock") ? std::string(folder_name(path)) : "");
  const auto fetch = [&](const std::string& url) {
    HttpClient http(with_options(settings, run.index, policy).http);
    const HttpResponse answer = http.get({.url = http.adopt(url), .accept = "*/*"});
    answer.expect_ok();
    return answer.body;
  };
  Manifest manifest = read_manifest(
      path, {wanted.extras, wanted.groups, fetch, [&](std::string_view line) { run.redactor.learn(line); },
             [&](std::string_view value) { run.redactor.learn_secret(value); }, settings.pip_options});
  if (wanted.is_binary_only) manifest.only_binary.insert(":all:");
  std::vector<Target> targets = targets_of(systems, wanted, manifest.kind != Manifest::Kind::requirements);
  Registry registry(settings_for(manifest, settings, run, policy));
  adopt_addresses(manifest, registry);

  DepsAnswer answer{path};
  std::optional<AuditResult> contents;
  try {
    make_plans(manifest, registry, targets);
    for (Target& target : targets) answer.plans.push_back(std::move(target.plan));
    Audit audit = run.index.is_deep ? audit_contents(run, registry, policy, answer.plans,
                                                     options.shows_all || options.fail_on == Severity::warning)
                                    : Audit();
    if (!audit.packages.empty() || !audit.errors.empty()) {
      ReportOptions inner = options;
      inner.are_dependencies = true;
      contents = ReportWriter(run, inner, policy, {}, ReportWriter::Targets::unchecked).finish(std::move(audit), {});
      drop_waived(contents->audit, answer.plans);
    }
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::usage) throw;
    answer.errors.emplace_back(error.what());
  }
  answer.verdict = std::max(verdict_of(answer, options.fail_on), contents ? contents->audit.verdict : Verdict::pass);
  hide_secrets(answer, run.redactor);
  const std::string findings = contents ? contents->report : "";
  std::string report =
      options.format == "json" ? render_deps_as_json(answer, findings) : render_deps(answer, findings, options.paint);
  return {std::move(answer), std::move(report)};
}

}  // namespace wheelgate
