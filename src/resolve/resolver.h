#pragma once

// Whether a requirement can be installed, with all that it requires in turn. Each requirement is followed on its own:
// that two of them need different versions of a third is not seen.

#include "analysis/installer.h"
#include "model/match_spec.h"
#include "model/requirement.h"

namespace wheelgate {

struct Demand {
  std::string name;
  std::string text;  // without its marker
  std::optional<Requirement> python;
  std::optional<MatchSpec> conda;
};

struct Obstacle {
  std::vector<std::string> path;  // the packages that lead to it: "a 1.0 requires b>=2"
  std::string cause;
};

class Resolver {
 public:
  // What `catalog` lacks is added to `wants`, and meanwhile taken to be no obstacle.
  Resolver(Installer installer, const Catalog& catalog, Wants& wants);

  // The valid requirements that are known to apply here, one for each project.
  std::vector<Demand> demands_of(const Needs& needs, const std::vector<std::string>& extras) const;
  std::optional<Obstacle> obstacle_to(const Demand& demand);

  // Why none of `files`, which are newest first, is taken.
  std::string why_none(const std::vector<const IndexFile*>& files) const;

  const Installer& installer() const { return installer_; }

 private:
  std::optional<Obstacle> search(const Demand& demand, const std::vector<IndexFile>& files);
  std::optional<Obstacle> obstacle_in(const IndexFile& file, const Needs& needs, const Demand& demand);
  std::optional<Obstacle> virtual_obstacle(const MatchSpec& spec) const;
  const Needs* needs_of(const IndexFile& file);

  Installer installer_;
  Environment environment_;
  const Catalog& catalog_;
  Wants& wants_;
  std::map<std::string, std::optional<Obstacle>> known_;  // by Demand::text
  size_t depth_ = 0;
};

// Of the files of one version that an installer takes, whether it prefers `a`: a wheel for its platform, then a pure
// one, then an sdist.
bool is_preferred(const IndexFile& a, const IndexFile& b);

}  // namespace wheelgate
