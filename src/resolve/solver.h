#pragma once

#include <memory>

#include "resolve/picks.h"

namespace wheelgate {

// Chooses one version of each project, so that all requirements hold together on one target.
class Solver {
 public:
  // All three must outlive the solver. The catalog may grow in between calls.
  Solver(const Manifest& manifest, const Installer& installer, const Catalog& catalog);
  Solver(Solver&&) noexcept;
  ~Solver();

  // What the catalog lacks is added to `wants`: fetch it and ask again. The result counts once nothing is wanted.
  std::map<std::string, Pick> solve(Wants& wants);

 private:
  class Search;
  std::unique_ptr<Search> search_;
};

}  // namespace wheelgate
