#include "resolve/dependency_search.h"

namespace wheelgate {

Wants wanted_for_dependencies(const IndexRelease& release, const Knowledge& table,
                              std::span<const std::string> targets) {
  return DependencySearch(release, table, targets).wants;
}

}  // namespace wheelgate
