#include "checks/release/wheel_matrix.h"

#include "analysis/installer.h"
#include "base/effort.h"

namespace wheelgate {

std::vector<Identity> wheels_of(const ReleaseContext& release) {
  std::vector<Identity> wheels;
  for (const ReleasePackage& package : release.packages) {
    if (package.identity.format == PackageFormat::wheel) wheels.push_back(package.identity);
  }
  return wheels;
}

std::vector<std::string> pythons_built_for(std::span<const Identity> wheels) {
  std::vector<std::string> pythons;
  for (const Identity& wheel : wheels) {
    for (const Tag& tag : expand_tags(wheel.pythons, wheel.abis, {"any"})) {
      const std::optional<PythonTag> python = only_python(tag);
      if (!python) continue;
      const std::string name = tag.python + python->flags;
      if (!std::ranges::contains(pythons, name)) pythons.push_back(name);
    }
  }
  std::ranges::sort(pythons, [](const std::string& a, const std::string& b) { return compare_naturally(a, b) < 0; });
  return pythons;
}

bool installs_on(const Identity& wheel, std::string_view python) {
  const std::optional<PythonTag> wanted = parse_python_tag(python);
  // A matrix does not tell a debug build from a plain one.
  const auto takes = [&](const std::string& abi) {
    return Installer{.python = *wanted, .abi = abi}.takes_python(wheel);
  };
  return python == "any" || (wanted && (takes("") || std::ranges::any_of(wheel.abis, takes)));
}

bool has_wheel(std::span<const Identity> wheels, std::string_view python, const std::string& platform) {
  spend(20'000 + 1000 * wheels.size());
  const Pattern pattern(platform);
  const auto matches = [&](const std::string& name) { return pattern.matches(name); };
  return std::ranges::any_of(wheels, [&](const Identity& wheel) {
    return installs_on(wheel, python) &&
           (std::ranges::any_of(wheel.platforms, matches) || std::ranges::any_of(systems_of(wheel.platforms), matches));
  });
}

std::vector<std::string> systems_built_for(std::span<const Identity> wheels) {
  std::vector<std::string> platforms;
  for (const Identity& wheel : wheels) platforms.append_range(wheel.platforms);
  std::vector<std::string> systems = systems_of(platforms);
  std::erase(systems, "any");
  return systems;
}

}  // namespace wheelgate
