// Whether what a release requires can be installed from the index, wherever the release says that it can be.

#include "facts/index_dependencies.h"

#include <algorithm>

#include "base/text.h"
#include "facts/index_claims.h"
#include "facts/release.h"
#include "loader/resolver.h"

namespace wheelgate {
namespace {

struct Failure {
  bool is_stated = false;
  std::vector<std::string> path;
  std::map<std::string, std::set<std::string>> pythons;  // by place
};

// Places that fail for the same Pythons share a line.
std::vector<std::string> where_lines(const Failure& failure) {
  std::map<std::string, std::vector<std::string>> places;
  for (const auto& [place, names] : failure.pythons) {
    std::vector<std::string> pythons(std::from_range, names);
    std::ranges::sort(pythons, [](const auto& a, const auto& b) { return compare_naturally(a, b) < 0; });
    places[join(pythons, ", ")].push_back(place);
  }
  std::vector<std::string> lines;
  lines.reserve(places.size());
  for (const auto& [pythons, names] : places) {
    lines.push_back(text("on {}{}{}", join(names, ", "), pythons.empty() ? "" : " with Python ", pythons));
  }
  return lines;
}

class Trial {
 public:
  Trial(const IndexRelease& release, const Tables& table, std::span<const std::string> targets)
      : release_(release), systems_(target_systems(table("systems"), targets)) {
    for (const Claim& claim : claims_of(release, table("open-claims"), systems_)) {
      // A release has hundreds of claims, each of which may lead to thousands of requirements.
      Effort().run([&] { try_claim(claim); });
    }
  }

  Wants wants;
  std::map<std::pair<std::string, std::string>, Failure> failures;  // by requirement and cause
  bool has_tried = false;

 private:
  using Blocked = std::vector<std::pair<const Installer*, Obstacle>>;

  Resolver& resolver_for(const Installer& installer) {
    const auto key = std::tuple(installer.place(), installer.python_name(), installer.abi, installer.has_stock_pip);
    return resolvers_.try_emplace(key, installer, release_.catalog, wants).first->second;
  }

  void note(const std::string& requirement, const Claim& claim, const Installer& installer, const Obstacle& obstacle) {
    Failure& failure = failures[{requirement, obstacle.cause}];
    failure.is_stated |= claim.is_stated;
    if (failure.pythons.empty()) failure.path = obstacle.path;
    failure.pythons[installer.place()].insert(installer.python_name());
  }

  void try_claim(const Claim& claim) {
    if (claim.file == nullptr) {
      try_release(claim);
    } else if (claim.file->listed.conda) {
      try_needs(claim, claim.file->listed.conda->needs);
    } else if (claim.file->listed.wheel && claim.file->needs) {
      try_needs(claim, *claim.file->needs);
    }
  }

  void try_release(const Claim& claim) {
    has_tried = true;
    std::vector<const IndexFile*> files;
    files.reserve(release_.files.size());
    for (const PublishedFile& file : release_.files) files.push_back(&file.listed);
    const Installer& installer = claim.installers.front();
    note(release_.name, claim, installer, {.cause = resolver_for(installer).why_none(files)});
  }

  // A noarch package that depends on __win claims Windows alone.
  static bool is_for_another_system(Resolver& resolver, std::span<const Demand> demands) {
    return std::ranges::any_of(demands, [&](const Demand& demand) {
      return demand.name.starts_with("__") && demand.name != "__glibc" && resolver.obstacle_to(demand);
    });
  }

  void try_needs(const Claim& claim, const Needs& needs) {
    has_tried = true;
    std::map<std::string, Blocked> blocked;
    std::set<std::string> met;
    for (const Installer& installer : claim.installers) {
      Resolver& resolver = resolver_for(installer);
      const std::vector<Demand> demands = resolver.demands_of(needs, release_.extras);
      if (is_for_another_system(resolver, demands)) continue;
      for (const Demand& demand : demands) {
        if (met.contains(demand.text)) continue;
        if (std::optional<Obstacle> obstacle = resolver.obstacle_to(demand)) {
          blocked[demand.text].emplace_back(&installer, std::move(*obstacle));
        } else {
          met.insert(demand.text);
        }
      }
    }
    for (const auto& [requirement, all] : blocked) {
      if (met.contains(requirement)) continue;
      for (const auto& [installer, obstacle] : all) note(requirement, claim, *installer, obstacle);
    }
  }

  const IndexRelease& release_;
  std::vector<TargetSystem> systems_;
  std::map<std::tuple<std::string, std::string, std::string, bool>, Resolver> resolvers_;
};

std::optional<Excuse> unmet_dependencies(const ReleaseContext& context, Sink& sink) {
  if (context.index == nullptr) return not_from_index();
  const std::string& outage = context.index->catalog.failure;
  if (!outage.empty()) fail(ErrorKind::io, "{}", outage);
  const Trial trial(*context.index, context.table, context.targets);
  if (!trial.wants.empty()) fail(ErrorKind::io, "the release's dependencies were not fetched");
  if (!trial.has_tried) return not_applicable("no wheel whose requirements could be followed");
  for (const auto& [key, failure] : trial.failures) {
    Value value{.text = key.first,
                .attributes = {{"claim", failure.is_stated ? "stated" : "implied"}},
                .detail = join(failure.path, ", ") + (failure.path.empty() ? "" : ": ") + key.second,
                .notes = where_lines(failure)};
    sink.add(std::move(value));
  }
  return std::nullopt;
}

const RegisterFacts registration{
    {.name = "unmet-dependency",
     .summary = "Each requirement of a release on an index that has no installable file, or leads to one that has "
                "none, for a platform and Python that the release claims or for a target. The value is the project's "
                "own name if a target can install none of its files. `claim` is `implied` if only some of the "
                "platforms of a pure package fail, else `stated`.",
     .attributes = {"claim"},
     .of_release = unmet_dependencies},
};

}  // namespace

Wants wanted_for_dependencies(const IndexRelease& release, const Tables& table, std::span<const std::string> targets) {
  return Trial(release, table, targets).wants;
}

}  // namespace wheelgate
