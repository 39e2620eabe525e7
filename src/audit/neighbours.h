#pragma once

#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "knowledge/knowledge.h"
#include "model/package.h"

namespace wheelgate {

// Finds which of the packages given with --with can bear on how an audited package loads and imports. Installing all of
// a large folder beside each input would take time as the product of the two.
class Neighbours {
 public:
  // The packages must outlive this.
  explicit Neighbours(std::span<const Package* const> given);

  // In the order given: those of another format, those that install a path that `package` does, and, directly or not,
  // those that it requires or that have a file by the name of a library that it needs. A project comes with all its
  // packages. `companions` are installed in any case, and their needs count too.
  std::vector<const Package*> of(const Package& package, std::span<const Package* const> companions) const;

 private:
  using Index = std::unordered_map<std::string, std::vector<size_t>>;

  // The other given packages whose files or project `package` names.
  std::vector<size_t> needed_by(const Package& package) const;

  std::span<const Package* const> given_;
  Index by_project_;
  Index by_library_;
  Index by_path_;
  std::unordered_map<PackageFormat, std::vector<size_t>> by_format_;
  std::vector<std::vector<size_t>> needs_;  // of each given package
};

// Whether it opens libraries as it runs. No header names those, so any package may have one.
bool opens_libraries(const Package& package, const Knowledge& knowledge);

}  // namespace wheelgate
