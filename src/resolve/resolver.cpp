#include "resolve/resolver.h"

#include "base/limits.h"
#include "model/try_parse.h"

namespace wheelgate {
namespace {

bool admits(const Demand& demand, const IndexFile& file) {
  if (demand.python) return demand.python->specifiers.contains(file.version);
  const auto holds = [&](const MatchSpec& spec) { return admits(spec, file); };
  return demand.conda && holds(*demand.conda) && std::ranges::all_of(demand.constraints, holds);
}

// Whether a system has a virtual package. Nothing for one that the system does not settle, such as __cuda.
std::optional<bool> has_virtual(Os os, std::string_view name) {
  if (os == Os::any) return std::nullopt;
  if (name == "__glibc" || name == "__linux") return os == Os::gnu_linux;
  if (name == "__osx") return os == Os::macos;
  if (name == "__unix" || name == "__win") return (os == Os::windows) == (name == "__win");
  return std::nullopt;
}

// What an installer would try, in its order: one file of each version, and pre-releases last.
Files candidates_among(const Files& matching, const Installer& installer, bool takes_yanked) {
  Files candidates;
  for (const IndexFile* file : matching) {
    if ((file->yanked && !takes_yanked) || !installer.takes(*file)) continue;
    if (file->conda || candidates.empty() || candidates.back()->version != file->version) {
      candidates.push_back(file);
    } else if (is_preferred(installer, *file, *candidates.back())) {
      candidates.back() = file;
    }
  }
  std::ranges::stable_partition(candidates, [](const IndexFile* file) { return !file->version.is_prerelease(); });
  return candidates;
}

}  // namespace

Resolver::Resolver(Installer installer, const Catalog& catalog, Wants& wants,
                   const std::vector<std::string>& constraints)
    : installer_(std::move(installer)),
      environment_(installer_.environment()),
      catalog_(catalog),
      wants_(wants),
      constraints_(parse_valid(parse_match_spec, constraints)) {}

std::vector<Demand> Resolver::demands_of(const IndexFile& file, const Needs& needs,
                                         const std::vector<std::string>& extras) const {
  return file.conda ? conda_demands(*file.conda, extras) : python_demands(needs, extras);
}

// Those for one project are joined, unless they are for different patch releases of the Python.
std::vector<Demand> Resolver::python_demands(const Needs& needs, std::vector<std::string> extras) const {
  extras.emplace_back();
  Environment environment = environment_;
  std::map<std::pair<std::string, int>, Requirement> merged;
  for (const Requirement& requirement : parse_valid(parse_requirement, needs.requirements)) {
    std::optional<int> patch;
    for (const std::string& extra : extras) {
      environment["extra"] = extra;
      patch = std::max(patch, newest_patch(requirement.marker, environment, false));
    }
    if (!requirement.url.empty() || !patch) continue;
    Requirement& all = merged.try_emplace({requirement.name, *patch}, requirement.name).first->second;
    all.specifiers.clauses.append_range(requirement.specifiers.clauses);
    all.extras.append_range(requirement.extras);
  }
  std::vector<Demand> demands;
  demands.reserve(merged.size());
  for (const auto& [key, requirement] : merged) demands.push_back({key.first, to_string(requirement), requirement});
  return demands;
}

// Whether the channels have a build for this subdir that both specs admit.
bool Resolver::has_build(const MatchSpec& a, const MatchSpec& b) const {
  const auto project = catalog_.projects.find(a.name);
  return project != catalog_.projects.end() && std::ranges::any_of(project->second, [&](const IndexFile& file) {
           return installer_.takes(file) && admits(a, file) && admits(b, file);
         });
}

// A condition holds if the system meets it, or if the package's other dependencies let some user meet it.
std::vector<Demand> Resolver::conda_demands(const IndexFile::Conda& record,
                                            const std::vector<std::string>& extras) const {
  std::vector<MatchSpec> specs = parse_valid(parse_match_spec, record.needs.requirements);
  for (const auto& [extra, more] : record.extra_depends) {
    if (std::ranges::contains(extras, extra)) specs.append_range(parse_valid(parse_match_spec, more));
  }
  const auto is_there = [&](const MatchSpec& spec) { return has_virtual(installer_.platform.os, spec.name) == true; };
  const auto may_be_installed = [&](const MatchSpec& test) {
    if (is_there(test)) return !virtual_obstacle(test);
    return std::ranges::any_of(specs, [&](const MatchSpec& own) {
      return own.name == test.name && own.condition.empty() && has_build(own, test);
    });
  };
  std::vector<MatchSpec> constraints = parse_valid(parse_match_spec, record.needs.constraints);
  std::vector<Demand> demands;
  for (const MatchSpec& spec : constraints) {
    if (is_there(spec)) demands.push_back({.name = spec.name, .text = to_string(spec), .conda = spec});
  }
  constraints.append_range(constraints_);
  for (const MatchSpec& spec : specs) {
    if (!spec.condition.empty() && !condition_holds(spec.condition, may_be_installed)) continue;
    Demand demand{.name = spec.name, .text = to_string(spec), .conda = spec};
    for (const MatchSpec& constraint : constraints) {
      if (constraint.name != spec.name || demand.text.contains(to_string(constraint))) continue;
      demand.text += text(" (constrained to {})", to_string(demand.constraints.emplace_back(constraint)));
    }
    demands.push_back(std::move(demand));
  }
  return demands;
}

std::optional<Obstacle> Resolver::clash_of(const Demand& demand, const IndexFile& file, const std::string& name,
                                           std::span<const Demand> others) const {
  const auto project = catalog_.projects.find(demand.name);
  if (!demand.conda || project == catalog_.projects.end()) return std::nullopt;
  const auto clashes = [&](const MatchSpec& constraint) {
    if (constraint.name == name) return !admits(constraint, file);
    return std::ranges::any_of(others, [&](const Demand& other) {
      return other.name == constraint.name && other.conda && has_build(*other.conda, *other.conda) &&
             !has_build(*other.conda, constraint);
    });
  };
  std::optional<Obstacle> first;
  for (const IndexFile& build : project->second) {
    if (!build.conda || !installer_.takes(build) || !admits(demand, build)) continue;
    const std::vector<MatchSpec> constraints = parse_valid(parse_match_spec, build.conda->needs.constraints);
    const auto clash = std::ranges::find_if(constraints, clashes);
    if (clash == constraints.end()) return std::nullopt;
    if (first) continue;
    first = {.cause = text("{} {} constrains {}, which this package cannot meet", demand.name, version_of(build),
                           to_string(*clash))};
  }
  return first;
}

std::optional<Obstacle> Resolver::obstacle_to(const Demand& demand) {
  if (demand.conda && demand.name.starts_with("__")) return virtual_obstacle(*demand.conda);
  const auto project = catalog_.projects.find(demand.name);
  if (project == catalog_.projects.end()) {
    wants_.projects.insert(demand.name);
    return std::nullopt;
  }
  // A demand that is still being followed has no obstacle so far, which is what ends a cycle.
  const auto [answer, is_new] = known_.try_emplace(demand.text);
  if (!is_new) return answer->second;
  enforce(Limit::nesting, ++depth_, "the length of a chain of requirements");
  answer->second = search(demand, project->second);
  --depth_;
  return answer->second;
}

// A virtual package stands for the system. Only a target has a version to hold against it.
std::optional<Obstacle> Resolver::virtual_obstacle(const MatchSpec& spec) const {
  if (has_virtual(installer_.platform.os, spec.name) == false) return Obstacle{.cause = "it stands for another system"};
  const TargetSystem* system = installer_.system;
  if (system == nullptr || spec.name != "__glibc" ||
      (system->libc == Libc::glibc && spec.admits(to_string(system->libc_version)))) {
    return std::nullopt;
  }
  return Obstacle{.cause = text("the system has {} {}", system->libc, system->libc_version)};
}

std::optional<Obstacle> Resolver::search(const Demand& demand, const std::vector<IndexFile>& files) {
  const char* source = demand.conda ? "the channels" : "the index";
  if (files.empty()) return Obstacle{.cause = text("there is no {} on {}", demand.name, source)};
  Files matching;
  for (const IndexFile& file : files) {
    if (admits(demand, file)) matching.push_back(&file);
  }
  if (matching.empty()) {
    return Obstacle{.cause =
                        text("nothing on {} matches; the newest version is {}", source, version_of(files.front()))};
  }
  const Files candidates = candidates_among(matching, installer_, demand.python && demand.python->specifiers.pin());
  if (candidates.empty()) return Obstacle{.cause = why_none(installer_, matching)};

  std::optional<Obstacle> first;
  for (size_t i = 0; i < candidates.size(); ++i) {
    const Needs* needs = needs_of(*candidates[i]);
    if (needs == nullptr) {
      for (size_t next = i + 1; next < std::min(i + read_ahead(i), candidates.size()); ++next)
        needs_of(*candidates[next]);
      return std::nullopt;
    }
    std::optional<Obstacle> obstacle = obstacle_in(*candidates[i], *needs, demand);
    if (!obstacle) return std::nullopt;
    if (!first) first = std::move(obstacle);
  }
  return first;
}

// Null if it has yet to be fetched. Only building an sdist would tell what it needs.
const Needs* Resolver::needs_of(const IndexFile& file) {
  static const Needs unknown;
  if (!file.wheel) return file.conda ? &file.conda->needs : &unknown;
  return listed_needs(file, catalog_, wants_);
}

std::optional<Obstacle> Resolver::obstacle_in(const IndexFile& file, const Needs& needs, const Demand& demand) {
  if (const std::optional<std::string> fault = metadata_fault(installer_, file, needs)) {
    return Obstacle{.cause = text("{} {} {}", demand.name, version_of(file), *fault)};
  }
  const std::vector<std::string> none;
  const std::vector<std::string>& extras = demand.python  ? demand.python->extras
                                           : demand.conda ? demand.conda->extras
                                                          : none;
  for (const Demand& next : demands_of(file, needs, extras)) {
    std::optional<Obstacle> obstacle = obstacle_to(next);
    if (!obstacle) continue;
    obstacle->path.insert(obstacle->path.begin(), text("{} {} requires {}", demand.name, version_of(file), next.text));
    return obstacle;
  }
  return std::nullopt;
}

}  // namespace wheelgate
