#include "resolve/resolver.h"

#include <tuple>

#include "analysis/markers.h"
#include "base/limits.h"
#include "model/try_parse.h"

namespace wheelgate {
namespace {

constexpr size_t most_read_ahead = 16;

using Files = std::vector<const IndexFile*>;

std::string version_of(const IndexFile& file) { return file.conda ? file.conda->version : to_string(file.version); }

bool admits(const Demand& demand, const IndexFile& file) {
  if (demand.conda) return demand.conda->admits(file.conda->version) && demand.conda->admits_build(file.conda->build);
  return demand.python->specifiers.contains(file.version);
}

std::vector<Demand> conda_demands(const Needs& needs) {
  std::vector<Demand> demands;
  for (const MatchSpec& spec : parse_valid(parse_match_spec, needs.requirements)) {
    if (spec.condition.empty()) demands.push_back({.name = spec.name, .text = to_string(spec), .conda = spec});
  }
  return demands;
}

// What an installer would try, in its order: one file of each version, and pre-releases last.
Files candidates_among(const Files& matching, const Installer& installer, bool takes_yanked) {
  Files candidates;
  for (const IndexFile* file : matching) {
    if ((file->yanked && !takes_yanked) || !installer.takes(*file)) continue;
    if (file->conda || candidates.empty() || candidates.back()->version != file->version) {
      candidates.push_back(file);
    } else if (is_preferred(*file, *candidates.back())) {
      candidates.back() = file;
    }
  }
  std::ranges::stable_partition(candidates, [](const IndexFile* file) { return !file->version.is_prerelease(); });
  return candidates;
}

}  // namespace

bool is_preferred(const IndexFile& a, const IndexFile& b) {
  const auto rank = [](const IndexFile& file) {
    return std::tuple(file.yanked.has_value(), !file.wheel, file.wheel && file.wheel->platforms.front() == "any");
  };
  return rank(a) < rank(b);
}

Resolver::Resolver(Installer installer, const Catalog& catalog, Wants& wants)
    : installer_(std::move(installer)), environment_(installer_.environment()), catalog_(catalog), wants_(wants) {}

std::vector<Demand> Resolver::demands_of(const Needs& needs, const std::vector<std::string>& extras) const {
  if (installer_.platform.is_conda) return conda_demands(needs);
  std::vector<std::string> wanted = extras;
  wanted.emplace_back();
  std::map<std::string, Requirement> merged;
  for (const Requirement& requirement : parse_valid(parse_requirement, needs.requirements)) {
    const auto holds = [&](const std::string& extra) {
      return applies(requirement, {&environment_, 1}, extra) == Applies::always;
    };
    if (!requirement.url.empty() || std::ranges::none_of(wanted, holds)) continue;
    Requirement& all = merged.try_emplace(requirement.name, requirement.name).first->second;
    all.specifiers.clauses.append_range(requirement.specifiers.clauses);
    all.extras.append_range(requirement.extras);
  }
  std::vector<Demand> demands;
  demands.reserve(merged.size());
  for (const auto& [name, requirement] : merged) demands.push_back({name, to_string(requirement), requirement});
  return demands;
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
  const Os os = installer_.platform.os;
  const std::map<std::string_view, bool> is_there{{"__glibc", os == Os::gnu_linux},
                                                  {"__linux", os == Os::gnu_linux},
                                                  {"__osx", os == Os::macos},
                                                  {"__unix", os != Os::windows},
                                                  {"__win", os == Os::windows}};
  if (os != Os::any && is_there.contains(spec.name) && !is_there.at(spec.name)) {
    return Obstacle{.cause = "it stands for another system"};
  }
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
  if (candidates.empty()) return Obstacle{.cause = why_none(matching)};

  std::optional<Obstacle> first;
  for (size_t i = 0; i < candidates.size(); ++i) {
    const Needs* needs = needs_of(*candidates[i]);
    if (needs == nullptr) {
      // After some have failed more will, and asking for each in turn would take a round trip for each.
      for (size_t next = i + 1; next < std::min({2 * i, i + most_read_ahead, candidates.size()}); ++next) {
        needs_of(*candidates[next]);
      }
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
  if (const auto found = catalog_.needs.find(file.url); found != catalog_.needs.end()) return &found->second;
  wants_.files.emplace(file.url, &file);
  return nullptr;
}

std::optional<Obstacle> Resolver::obstacle_in(const IndexFile& file, const Needs& needs, const Demand& demand) {
  if (!installer_.meets(needs.python)) {
    return Obstacle{.cause = text("{} {} requires Python {}", demand.name, version_of(file), needs.python)};
  }
  for (const Demand& next : demands_of(needs, demand.python ? demand.python->extras : std::vector<std::string>())) {
    std::optional<Obstacle> obstacle = obstacle_to(next);
    if (!obstacle) continue;
    obstacle->path.insert(obstacle->path.begin(), text("{} {} requires {}", demand.name, version_of(file), next.text));
    return obstacle;
  }
  return std::nullopt;
}

// The file that comes closest gives the reason.
std::string Resolver::why_none(const Files& files) const {
  if (files.front()->conda) return "no matching build is for this subdir";
  std::pair<int, std::string> closest{0, "no matching wheel is for this platform, and there is no sdist"};
  const auto consider = [&](int nearness, std::string reason) {
    if (nearness > closest.first) closest = {nearness, std::move(reason)};
  };
  for (const IndexFile* file : files) {
    const auto refusal = file->wheel ? installer_.refuses_platform(*file->wheel) : std::nullopt;
    if (refusal && refusal->empty()) continue;
    if (file->wheel && !installer_.takes_python(*file->wheel)) {
      consider(1, "no matching wheel is for this Python, and there is no sdist");
    } else if (!installer_.meets(file->requires_python)) {
      consider(2, text("version {} requires Python {}", version_of(*file), file->requires_python));
    } else if (refusal) {
      consider(3, *refusal);
    } else if (file->yanked) {
      consider(4,
               text("version {} is yanked{}{}", version_of(*file), file->yanked->empty() ? "" : ": ", *file->yanked));
    }
  }
  return closest.second;
}

}  // namespace wheelgate
