#include "analysis/markers.h"

#include <set>

#include "base/effort.h"
#include "model/platform.h"
#include "model/tag.h"

namespace wheelgate {
namespace {

std::vector<Environment> find_environments(const Analysis& analysis) {
  return environments_of(analysis.package.pythons, analysis.package.abis, analysis.package.platforms);
}

}  // namespace

std::vector<Environment> environments_of(const std::vector<std::string>& pythons, const std::vector<std::string>& abis,
                                         const std::vector<std::string>& platforms) {
  std::set<Environment> environments;
  for (const Tag& tag : expand_tags(pythons, abis, platforms)) {
    const bool is_floor = parse_abi_tag(tag.abi).kind == AbiTag::Kind::stable;
    environments.insert(marker_environment(parse_platform(tag.platform), is_floor ? "cp3" : tag.python));
  }
  if (environments.empty()) environments.emplace();
  return {environments.begin(), environments.end()};
}

const std::vector<Environment>& environments_of(const Analysis& analysis) {
  return analysis.shared<find_environments>();
}

Applies applies(const Requirement& requirement, std::span<const Environment> environments,
                std::optional<std::string_view> extra) {
  spend(requirement.marker ? 300 * environments.size() : 300);
  if (!requirement.marker) return Applies::always;
  size_t held = 0;
  size_t failed = 0;
  for (Environment environment : environments) {
    if (extra) environment["extra"] = *extra;
    const std::optional<bool> answer = evaluate(*requirement.marker, environment);
    if (answer) ++(*answer ? held : failed);
  }
  if (failed > 0) return failed == environments.size() ? Applies::never : Applies::sometimes;
  return held == environments.size() ? Applies::always : Applies::unknown;
}

}  // namespace wheelgate
