#pragma once

#include <tuple>

#include "base/effort.h"
#include "knowledge/knowledge.h"
#include "resolve/install_claims.h"
#include "resolve/resolver.h"

namespace wheelgate {

// What the fact `unmet-dependency` needs next of the index. Fetch it and ask again, until nothing is wanted.
Wants wanted_for_dependencies(const IndexRelease& release, const Knowledge& table,
                              std::span<const std::string> targets);

struct DependencyFailure {
  bool is_stated = false;
  std::vector<std::string> path;
  std::map<std::string, std::set<std::string>> pythons;  // by place
};

class DependencySearch {
 public:
  DependencySearch(const IndexRelease& release, const Knowledge& table, std::span<const std::string> targets)
      : release_(release), systems_(table.get<SystemsTable>().named(targets)) {
    for (const InstallClaim& claim : install_claims_of(release, table.get<OpenClaimsTable>(), systems_)) {
      // A release has hundreds of claims, each of which may lead to thousands of requirements.
      Effort().run([&] { try_claim(claim); });
    }
  }

  Wants wants;
  std::map<std::pair<std::string, std::string>, DependencyFailure> failures;  // by requirement and cause
  bool has_tried = false;

 private:
  using Blocked = std::vector<std::pair<const Installer*, Obstacle>>;

  Resolver& resolver_for(const Installer& installer, const Needs& needs) {
    const auto key = std::tuple(installer.place(), installer.python_name(), installer.abi, installer.has_stock_pip,
                                needs.constraints);
    return resolvers_.try_emplace(key, installer, release_.catalog, wants, needs.constraints).first->second;
  }

  void note(const std::string& requirement, const InstallClaim& claim, const Installer& installer,
            const Obstacle& obstacle) {
    DependencyFailure& failure = failures[{requirement, obstacle.cause}];
    failure.is_stated |= claim.is_stated;
    if (failure.pythons.empty()) failure.path = obstacle.path;
    failure.pythons[installer.place()].insert(installer.python_name());
  }

  void try_claim(const InstallClaim& claim) {
    if (claim.file == nullptr) {
      try_release(claim);
    } else if (claim.file->listed.conda) {
      try_needs(claim, claim.file->listed.conda->needs);
    } else if (claim.file->listed.wheel && claim.file->needs) {
      try_needs(claim, *claim.file->needs);
    }
  }

  void try_release(const InstallClaim& claim) {
    has_tried = true;
    std::vector<const IndexFile*> files;
    files.reserve(release_.files.size());
    for (const PublishedFile& file : release_.files) files.push_back(&file.listed);
    const Installer& installer = claim.installers.front();
    note(release_.name, claim, installer, {.cause = why_none(installer, files)});
  }

  // A noarch package that depends on __win claims Windows alone.
  static bool is_for_another_system(Resolver& resolver, std::span<const Demand> demands) {
    return std::ranges::any_of(demands, [&](const Demand& demand) {
      return demand.name.starts_with("__") && demand.name != "__glibc" && resolver.obstacle_to(demand);
    });
  }

  void try_needs(const InstallClaim& claim, const Needs& needs) {
    has_tried = true;
    std::map<std::string, Blocked> blocked;
    std::set<std::string> met;
    for (const Installer& installer : claim.installers) {
      Resolver& resolver = resolver_for(installer, needs);
      const std::vector<Demand> demands = resolver.demands_of(claim.file->listed, needs, release_.extras);
      if (is_for_another_system(resolver, demands)) continue;
      for (const Demand& demand : demands) {
        if (met.contains(demand.text)) continue;
        std::optional<Obstacle> obstacle = resolver.obstacle_to(demand);
        if (!obstacle) obstacle = resolver.clash_of(demand, claim.file->listed, release_.name, demands);
        if (obstacle) {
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
  std::map<std::tuple<std::string, std::string, std::string, bool, std::vector<std::string>>, Resolver> resolvers_;
};

}  // namespace wheelgate
