#include "imports/requirements.h"

#include <algorithm>

#include "base/effort.h"
#include "base/text.h"
#include "imports/module_tree.h"
#include "model/name.h"

namespace wheelgate {

std::string squeezed(std::string_view name) { return replace_all(normalize_name(name), "-", ""); }

RequiredModules::RequiredModules(const PythonInstallation& installation, const ImportNamesTable& table)
    : installation_(installation) {
  for (const RequiredProject& project : installation.requirements) {
    // The real modules of a known project are in the tree, but those of an extra are not.
    const PythonTargets targets = project.is_known ? 0 : project.targets;
    uncertain_ |= targets;
    if (const auto listed = table.provides.find(project.name); listed != table.provides.end()) {
      for (const std::string_view module : listed->second) modules_[squeezed(module)] |= targets;
    }
    // This errs towards too many: google-cloud-storage gives google, and python-dateutil gives dateutil.
    for (const std::string_view prefix : {"", "py", "py-", "python-", "standard-", "legacy-"}) {
      if (!project.name.starts_with(prefix)) continue;
      std::string name;
      for (const std::string_view part : split(std::string_view(project.name).substr(prefix.size()), '-')) {
        spend_on_bytes(80 + name.size());
        modules_[name += part] |= targets;
      }
    }
  }
}

PythonTargets RequiredModules::provided(std::string_view module) const {
  const auto found = modules_.find(squeezed(module));
  if (found != modules_.end()) return found->second;
  // A project's own requirements are often named after it, as pydantic_core is, and a module may shorten the
  // project's name, as pydispatch does.
  const auto family = modules_.find(squeezed(module.substr(0, module.find('_', 1))));
  const auto longer = modules_.lower_bound(squeezed(module));
  constexpr size_t shortest = 5;
  const bool is_shortened =
      module.size() >= shortest && longer != modules_.end() && longer->first.starts_with(squeezed(module));
  return (family == modules_.end() ? 0 : family->second) | (is_shortened ? longer->second : 0);
}

bool RequiredModules::is_mentioned(std::string_view module) const { return modules_.contains(squeezed(module)); }

bool RequiredModules::may_add(std::string_view parent, std::string_view part) const {
  spend(50 * installation_.requirements.size());
  const std::string family = squeezed(first_part(parent));
  const std::string own = squeezed(part);
  return std::ranges::any_of(installation_.requirements, [&](const RequiredProject& project) {
    const std::string name = squeezed(project.name);
    const bool is_twin = project.is_released_together && !parent.contains('.');
    return !project.is_known && project.targets != 0 && name.contains(family) && (is_twin || name.contains(own));
  });
}

}  // namespace wheelgate
