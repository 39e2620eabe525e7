#pragma once

// Whether a requirement of a release can be installed, with all that it requires in turn. A release claims hundreds of
// places, so each requirement is followed on its own and the answer is kept: that two of them need different versions
// of a third is not seen. solver.h sees that, for one place.

#include "model/match_spec.h"
#include "resolve/candidates.h"

namespace wheelgate {

struct Demand {
  std::string name;
  std::string text;  // without its marker
  std::optional<Requirement> python;
  std::optional<MatchSpec> conda;
  std::vector<MatchSpec> constraints;  // from `constrains`; they narrow `conda`
};

struct Obstacle {
  std::vector<std::string> path;  // the packages that lead to it: "a 1.0 requires b>=2"
  std::string cause;
};

class Resolver {
 public:
  // What `catalog` lacks is added to `wants`, and meanwhile taken to be no obstacle. `constraints` are the `constrains`
  // of a conda release, which hold for all that it leads to.
  Resolver(Installer installer, const Catalog& catalog, Wants& wants, const std::vector<std::string>& constraints = {});

  // The valid requirements of a file that are known to apply here.
  std::vector<Demand> demands_of(const IndexFile& file, const Needs& needs,
                                 const std::vector<std::string>& extras) const;
  std::optional<Obstacle> obstacle_to(const Demand& demand);
  // Whether each build for `demand` has `constrains` that rule out the conda package `file`, or another of its demands.
  std::optional<Obstacle> clash_of(const Demand& demand, const IndexFile& file, const std::string& name,
                                   std::span<const Demand> others) const;

 private:
  std::vector<Demand> python_demands(const Needs& needs, std::vector<std::string> extras) const;
  std::vector<Demand> conda_demands(const IndexFile::Conda& record, const std::vector<std::string>& extras) const;
  bool has_build(const MatchSpec& a, const MatchSpec& b) const;
  std::optional<Obstacle> search(const Demand& demand, const std::vector<IndexFile>& files);
  std::optional<Obstacle> obstacle_in(const IndexFile& file, const Needs& needs, const Demand& demand);
  std::optional<Obstacle> virtual_obstacle(const MatchSpec& spec) const;
  const Needs* needs_of(const IndexFile& file);

  Installer installer_;
  Environment environment_;
  const Catalog& catalog_;
  Wants& wants_;
  std::vector<MatchSpec> constraints_;
  std::map<std::string, std::optional<Obstacle>> known_;  // by Demand::text
  size_t depth_ = 0;
};

}  // namespace wheelgate
