// Puts what analysis/ knows of the package's Pythons, platforms and requirements in terms of targets.

#include "imports/claims.h"

#include <algorithm>
#include <deque>

#include "analysis/claims.h"
#include "analysis/dependencies.h"
#include "analysis/distributions.h"
#include "analysis/interpreters.h"
#include "analysis/markers.h"
#include "analysis/metadata.h"
#include "base/text.h"
#include "knowledge/python.h"

namespace wheelgate {
namespace {

constexpr Os desktop_systems[] = {Os::gnu_linux, Os::macos, Os::windows};
// CPython supports five minor versions at a time. A package that names no oldest Python is held to those.
constexpr int supported_minors = 5;

PythonTargets targets_on(Os os) {
  const auto index = std::ranges::find(desktop_systems, os) - std::begin(desktop_systems);
  return os == Os::any ? ~system_targets(PythonSystem::other) : system_targets(static_cast<PythonSystem>(index));
}

// The Python that owns the folder lib/python3.12/site-packages.
std::optional<PythonTargets> python_of_folder(const PythonInstallation& installation) {
  for (const InstalledFile& file : installation.files) {
    const bool is_first = &file == &installation.files.front();
    if (!is_first && file.member->binaries.empty()) continue;
    const DottedVersion python = python_of(*file.member);
    if (!python.empty()) return python[0] == 3 ? python_targets(static_cast<int>(python[1])) : 0;
  }
  return std::nullopt;
}

void add_pythons(const Analysis& analysis, PythonInstallation& installation) {
  const int newest = static_cast<int>(analysis.table<PythonModulesTable>().newest);
  const std::vector<Interpreter>& interpreters = interpreters_of(analysis);
  // An sdist and a noarch package have only a range, and an environment not even that.
  const bool is_open = !analysis.package.wheel
                           ? interpreters.empty()
                           : std::ranges::contains(interpreters, Interpreter::Basis::any_python, &Interpreter::basis);
  PythonTargets pythons = 0;
  for (const Interpreter& python : interpreters) pythons |= python.major == 3 ? python_targets(python.minor) : 0;
  for (int minor = first_python_minor; minor <= newest && is_open; ++minor) {
    const bool is_tagged = interpreters.empty() || minor >= interpreters.front().minor;
    if (is_tagged && python_range(analysis).has_series({3, static_cast<uint64_t>(minor)}))
      pythons |= python_targets(minor);
  }
  const bool is_installed =
      installation.is_environment || (analysis.package.conda && !is_noarch_python(analysis.package));
  if (const auto owner = is_open && is_installed ? python_of_folder(installation) : std::nullopt) {
    pythons = *owner;
  } else if (is_open && python_range(analysis).contains({0}) && (pythons & python_targets(first_python_minor)) != 0) {
    installation.is_floor_assumed = true;
    if (const PythonTargets supported = pythons & pythons_since(newest - supported_minors + 1)) pythons = supported;
  }
  installation.targets = pythons;
}

// The targets on which the requirement may be installed for a user who asks for that extra, or for none.
PythonTargets where_applies(const Requirement& requirement, std::string_view extra, PythonTargets claimed) {
  const std::array<Environment, 1> unknown;
  if (const Applies anywhere = applies(requirement, unknown, extra); anywhere != Applies::unknown)
    return anywhere == Applies::never ? 0 : claimed;
  PythonTargets targets = claimed & system_targets(PythonSystem::other);
  for (const Os os : desktop_systems) {
    for (int minor = first_python_minor; minor <= last_python_minor; ++minor) {
      const PythonTargets target = claimed & targets_on(os) & python_targets(minor);
      if (target == 0) continue;
      std::array one{marker_environment({.os = os})};
      one[0]["python_version"] = text("3.{}", minor);
      if (applies(requirement, one, extra) != Applies::never) targets |= target;
    }
  }
  return targets;
}

void add_requirements(const Analysis& analysis, PythonInstallation& installation) {
  std::map<std::string, const Package*> given;
  for (const Package* other : installable_beside(analysis)) given.try_emplace(normalize_name(other->name), other);
  struct Visit {
    const Package* package;
    std::string extra;
    PythonTargets targets;
  };
  std::map<std::string, RequiredProject> projects;
  std::map<std::pair<const Package*, std::string>, PythonTargets> visited;
  for (std::deque<Visit> queue{{&analysis.package, "", installation.targets}}; !queue.empty(); queue.pop_front()) {
    const Visit& visit = queue.front();
    const bool is_direct = visit.package == &analysis.package;
    const auto add = [&](const std::string& name, PythonTargets targets, std::vector<std::string> extras,
                         bool is_together) {
      if (name == installation.project || (!is_direct && targets == 0)) return;
      const Package* package = given[name];
      RequiredProject& project = projects.try_emplace(name, name, 0, package != nullptr).first->second;
      project.targets |= targets;
      project.is_released_together |= is_together && targets != 0;
      extras.emplace_back();
      for (const std::string& extra : extras) {
        const PythonTargets fresh = package == nullptr ? 0 : targets & ~visited[{package, extra}];
        if (fresh != 0) queue.push_back({package, extra, fresh});
        visited[{package, extra}] |= fresh;
      }
    };
    const Declared& declared = declared_by(analysis.of(*visit.package));
    for (const Requirement& one : declared.requirements)
      add(one.name, where_applies(one, visit.extra, visit.targets), one.extras,
          to_string(one.specifiers) == "==" + analysis.package.version);
    for (const MatchSpec& spec : declared.depends) {
      const bool is_python = spec.name == "python" || spec.name == "python_abi" || spec.name.starts_with("__");
      if (!is_python) add(normalize_name(spec.name), visit.targets, {}, true);
    }
    for (const MatchSpec& spec : declared.constrains) add(normalize_name(spec.name), 0, {}, false);
  }
  for (const auto& [name, project] : projects) {
    installation.requirements.push_back(project);
    if (!project.is_known || project.targets == 0) continue;
    for (const Member& member : given[name]->members) {
      if (!member.site_path.empty())
        installation.files.push_back({member.site_path, &member, InstalledFile::Owner::requirement});
    }
  }
}

// Only since metadata 2.2 does an sdist promise that its wheels have the requirements that it lists (PEP 643).
bool states_requirements(const Package& package) {
  if (package.format != PackageFormat::sdist) return true;
  const std::vector<std::string> version = metadata_values(package, "Metadata-Version");
  return !version.empty() && compare_naturally(version.front(), "2.2") >= 0 &&
         std::ranges::none_of(metadata_values(package, "Dynamic"),
                              [](const std::string& field) { return lower(field) == "requires-dist"; });
}

}  // namespace

void add_claims(const Analysis& analysis, PythonInstallation& installation) {
  add_pythons(analysis, installation);
  PythonTargets systems = 0;
  for (const PlatformClaim& claim : claims_of(analysis)) systems |= targets_on(claim.os);
  // Nothing says which system an environment is on, so no condition on the system is decided.
  if (systems == 0) systems = installation.is_environment ? system_targets(PythonSystem::other) : targets_on(Os::any);
  installation.targets &= systems;
  installation.knows_requirements = states_requirements(analysis.package);
  add_requirements(analysis, installation);
}

}  // namespace wheelgate
