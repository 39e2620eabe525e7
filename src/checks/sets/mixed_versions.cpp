#include "facts/release.h"
#include "model/name.h"

namespace wheelgate {
namespace {

std::optional<SkipReason> mixed_versions(const ReleaseContext& set, Sink& sink) {
  struct Project {
    std::map<std::string, std::string> sdists;  // versions, by release
    std::map<std::string, std::string> wheels;
  };
  std::map<std::string, Project> projects;
  for (const auto& [identity, facts] : set.packages) {
    Project& project = projects[normalize_name(identity.name)];
    if (identity.format == PackageFormat::sdist) project.sdists[release_of(identity)] = identity.version;
    if (identity.format == PackageFormat::wheel) project.wheels[release_of(identity)] = identity.version;
  }
  for (const auto& [name, project] : projects) {
    const auto has_wheel = [&](const auto& sdist) { return project.wheels.contains(sdist.first); };
    if (project.sdists.empty() || project.wheels.empty() || std::ranges::any_of(project.sdists, has_wheel)) continue;
    sink.add({.text = name,
              .detail = text("the sdist is of version {}, and the wheels of {}", project.sdists.begin()->second,
                             project.wheels.begin()->second)});
  }
  return std::nullopt;
}

const RegisterFacts mixed_versions_facts{
    {.name = "mixed-versions",
     .summary = "Each project among the inputs that has an sdist and wheels, and no version with both.",
     .spans_projects = true,
     .of_release = mixed_versions},
};

}  // namespace

}  // namespace wheelgate
