#include "resolve/install_claims.h"

#include <utility>

#include "model/try_parse.h"
#include "resolve/candidates.h"

namespace wheelgate {
namespace {

// Installers of which only the Python is set.
using Pythons = std::vector<Installer>;

constexpr std::string_view python_classifier = "Programming Language :: Python :: ";

Installer cpython(const DottedVersion& version) {
  return {.python = {"cp", static_cast<int>(version[0]), static_cast<int>(version[1])}};
}

bool is_open(const PublishedFile& file) {
  return file.listed.conda ? file.listed.conda->subdir == "noarch" : file.listed.wheel->platforms.front() == "any";
}

// Those of the table, and any others that the package names in a classifier, or that a marker tells from the table's
// last. If it admits none of them, it has the first Python that it does admit.
std::set<DottedVersion> pythons_to_try(const WheelName& wheel, const Needs& needs, const OpenClaimsTable& table) {
  std::set<DottedVersion> versions;
  for (const std::string& version : table.pythons) versions.emplace(version);
  const DottedVersion last = versions.empty() ? DottedVersion{3, 0} : *versions.rbegin();
  const auto add_if_later = [&](const DottedVersion& version) {
    if (version > last && version < DottedVersion{3, 100}) versions.insert(version.resized(2));
  };
  for (const std::string& classifier : needs.classifiers) {
    if (classifier.starts_with(python_classifier))
      add_if_later(DottedVersion(classifier.substr(python_classifier.size())));
  }
  for (const Requirement& requirement : parse_valid(parse_requirement, needs.requirements)) {
    if (!requirement.marker) continue;
    for (const Marker* test : comparisons_of(*requirement.marker)) {
      if (test->left.text != "python_version" && test->left.text != "python_full_version") continue;
      const DottedVersion named = DottedVersion(test->right.text).resized(2);
      add_if_later(test->relation == ">" ? named.next() : named);
    }
  }
  const auto is_admitted = [&](const DottedVersion& version) {
    return cpython(version).takes_python(wheel) && cpython(version).meets(needs.python);
  };
  if (std::ranges::any_of(versions, is_admitted)) return versions;
  for (DottedVersion version{2, 7}; version < DottedVersion{3, 100};
       version = std::max(version.next().resized(2), DottedVersion{3, 0})) {
    if (is_admitted(version)) return {version};
  }
  return {};
}

// Each Python that is named by a tag, a floor or a classifier on its own, and then all that the wheel admits.
std::vector<Pythons> python_claims(const PublishedFile& file, const OpenClaimsTable& table) {
  if (file.listed.conda) return {{Installer()}};
  const WheelName& wheel = *file.listed.wheel;
  std::vector<Pythons> claims;
  for (const Tag& tag : expand_tags(wheel.pythons, wheel.abis, {"any"})) {
    const std::optional<PythonTag> python = only_python(tag);
    if (!python) continue;
    claims.push_back({{.python = *python, .abi = tag.abi == "none" ? "" : tag.abi}});
  }
  if (!claims.empty()) return claims;

  Pythons all;
  bool has_floor = false;
  for (const DottedVersion& version : pythons_to_try(wheel, *file.needs, table)) {
    const Installer installer = cpython(version);
    if (!installer.takes_python(wheel) || !installer.meets(file.needs->python)) {
      has_floor = all.empty();
      continue;
    }
    const bool is_named = std::ranges::contains(file.needs->classifiers, text("{}{}", python_classifier, version));
    if (std::exchange(has_floor, false) || is_named) claims.push_back({installer});
    all.push_back(installer);
  }
  if (!all.empty()) claims.push_back(all);
  return claims;
}

// One for each machine: a universal2 wheel claims two.
std::vector<Platform> platforms_of(const PublishedFile& file, const IndexRelease& release,
                                   const OpenClaimsTable& table) {
  std::vector<std::string> tags =
      file.listed.conda ? std::vector{file.listed.conda->subdir} : file.listed.wheel->platforms;
  if (is_open(file) && file.listed.conda) {
    tags = table.subdirs;
    std::erase_if(tags, [&](const std::string& subdir) { return !release.catalog.subdirs.contains(subdir); });
    if (tags.empty()) tags = {"noarch"};
  } else if (is_open(file)) {
    tags = table.platforms;
  }
  std::map<std::string, Platform> by_place;
  for (const Platform& platform : parse_platforms(tags)) {
    for (size_t i = 0; i < std::max<size_t>(platform.machines.size(), 1); ++i) {
      Installer installer{platform};
      if (!platform.machines.empty()) installer.platform.machines = {platform.machines[i]};
      // Old tags for several machines still name ones that nobody runs such a Python on.
      if (platform.machines.size() > 1 && platform.machines[i] != Machine::x86_64 &&
          platform.machines[i] != Machine::aarch64)
        continue;
      by_place.emplace(installer.place(), installer.platform);
    }
  }
  std::vector<Platform> platforms;
  platforms.reserve(by_place.size());
  for (const auto& [place, platform] : by_place) platforms.push_back(platform);
  return platforms;
}

std::vector<Installer> combine(std::span<const Platform> platforms, const Pythons& pythons,
                               const TargetSystem* system = nullptr) {
  std::vector<Installer> installers;
  for (const Platform& platform : platforms) {
    for (const Installer& python : pythons) installers.push_back({platform, python.python, python.abi, system});
  }
  return installers;
}

bool is_followed(const PublishedFile& file) { return file.needs && file.listed.wheel; }

void add_own_claims(const PublishedFile& file, const IndexRelease& release, const OpenClaimsTable& table,
                    std::vector<InstallClaim>& claims) {
  const std::vector<Platform> platforms = platforms_of(file, release, table);
  for (const Pythons& pythons : python_claims(file, table)) {
    if (is_open(file)) claims.push_back({&file, combine(platforms, pythons)});
    for (const Platform& platform : platforms)
      claims.push_back({&file, combine({&platform, 1}, pythons), !is_open(file)});
  }
}

// The system on each machine that the release has Linux wheels for and that distributions commonly run on.
std::vector<Platform> platforms_of(const TargetSystem& system, const IndexRelease& release) {
  std::set<std::string> machines;
  for (const PublishedFile& file : release.files) {
    if (!file.listed.wheel) continue;
    for (const Platform& platform : parse_platforms(file.listed.wheel->platforms)) {
      const bool is_common = platform.architecture == "x86_64" || platform.architecture == "aarch64";
      if (platform.os == Os::gnu_linux && is_common) machines.insert(platform.architecture);
    }
  }
  if (machines.empty()) machines.insert("x86_64");
  std::vector<Platform> platforms;
  platforms.reserve(machines.size());
  for (const std::string& machine : machines) platforms.push_back(platform_on(system, machine));
  return platforms;
}

InstallClaim claim_for(const Installer& installer, const IndexRelease& release) {
  const PublishedFile* best = nullptr;
  for (const PublishedFile& file : release.files) {
    if (installer.takes(file.listed) && (best == nullptr || is_preferred(installer, file.listed, best->listed)))
      best = &file;
  }
  return {best, {installer}};
}

// If the release is not for the system's own Python, its users bring another, and a newer pip with it.
void add_system_claims(const TargetSystem& system, const Platform& platform, const IndexRelease& release,
                       const OpenClaimsTable& table, std::vector<InstallClaim>& claims) {
  Installer stock = combine({&platform, 1}, {cpython(system.python)}, &system).front();
  stock.has_stock_pip = true;
  const bool is_for_stock = std::ranges::any_of(release.files, [&](const PublishedFile& file) {
    return file.listed.wheel && file.needs && stock.takes_python(*file.listed.wheel) && stock.meets(file.needs->python);
  });
  const size_t before = claims.size();
  for (const PublishedFile& file : release.files) {
    if (is_for_stock || !is_followed(file) || stock.refuses_platform(*file.listed.wheel) == "") continue;
    for (const Pythons& pythons : python_claims(file, table)) {
      InstallClaim claim{.installers = combine({&platform, 1}, pythons, &system)};
      claim.file = claim_for(claim.installers.front(), release).file;
      claims.push_back(std::move(claim));
    }
  }
  if (claims.size() == before) claims.push_back(claim_for(stock, release));
}

void add_conda_claims(const TargetSystem& system, const IndexRelease& release, std::vector<InstallClaim>& claims) {
  for (const PublishedFile& file : release.files) {
    const Platform platform = parse_platform(is_open(file) ? "linux-64" : file.listed.conda->subdir);
    if (platform.os == Os::gnu_linux) claims.push_back({&file, combine({&platform, 1}, {Installer()}, &system)});
  }
}

}  // namespace

std::vector<InstallClaim> install_claims_of(const IndexRelease& release, const OpenClaimsTable& table,
                                            std::span<const TargetSystem> systems) {
  std::vector<InstallClaim> claims;
  for (const PublishedFile& file : release.files) {
    if (systems.empty() && (file.listed.conda || is_followed(file))) add_own_claims(file, release, table, claims);
  }
  for (const TargetSystem& system : systems) {
    if (release.files.front().listed.conda) {
      add_conda_claims(system, release, claims);
      continue;
    }
    for (const Platform& platform : platforms_of(system, release)) {
      add_system_claims(system, platform, release, table, claims);
    }
  }
  return claims;
}

}  // namespace wheelgate
