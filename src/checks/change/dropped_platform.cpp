#include "checks/release/wheel_matrix.h"

namespace wheelgate {
namespace {

std::vector<Identity> built_packages(const ReleaseContext& release) {
  std::vector<Identity> identities;
  for (const ReleasePackage& package : release.packages) {
    if (!package.identity.platforms.empty()) identities.push_back(package.identity);
  }
  return identities;
}

std::optional<SkipReason> dropped_platforms(const ChangeContext& change, Sink& sink) {
  const std::vector<Identity> before = built_packages(change.before);
  const std::vector<Identity> after = built_packages(change.after);
  if (before.empty()) return not_applicable("the old release has no built packages");
  const bool runs_anywhere = has_wheel(after, "any", "any");
  if (!runs_anywhere && has_wheel(before, "any", "any"))
    sink.add({.text = "any", .detail = "there is no pure package any more"});
  for (const std::string& system : systems_built_for(before)) {
    if (!runs_anywhere && !has_wheel(after, "any", system))
      sink.add({.text = system, .detail = "no package is for it any more"});
  }
  for (const std::string& python : pythons_built_for(before)) {
    if (!has_wheel(after, python, "*")) sink.add({.text = python, .detail = "no wheel is for it any more"});
  }
  return std::nullopt;
}

const RegisterFacts dropped_platform_facts{
    {.name = "dropped-platform",
     .summary =
         "For `diff`: each system and each Python that the old release has a package for and the new one has not.",
     .of_change = dropped_platforms},
};

}  // namespace

}  // namespace wheelgate
