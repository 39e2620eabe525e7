#include "analysis/claims.h"

#include "analysis/installer.h"
#include "analysis/metadata.h"
#include "analysis/roles.h"
#include "base/effort.h"
#include "knowledge/binaries.h"

namespace wheelgate {
namespace {

// The floor is the lowest major.minor that the package's specs for the virtual package admit.
void set_conda_floor(const Analysis& analysis, PlatformClaim& claim) {
  const bool is_linux = claim.os == Os::gnu_linux;
  const DottedVersion start{is_linux ? 2U : 10U, 0};
  const std::optional<VersionRange> range = conda_range(analysis, is_linux ? "__glibc" : "__osx");
  const DottedVersion lowest = range ? range->lowest(start).value_or(start) : start;
  const auto& assumed = analysis.table<PlatformsTable>();
  claim.is_floor_assumed = lowest == start;
  claim.floor = lowest == lowest.resized(2) ? lowest.resized(2) : lowest.resized(2).next();
  if (claim.is_floor_assumed) claim.floor = is_linux ? assumed.conda_glibc : assumed.oldest_macos;
}

std::vector<PlatformClaim> find_claims(const Analysis& analysis) {
  std::vector<PlatformClaim> claims;
  for (const std::string& tag : analysis.package.platforms) {
    PlatformClaim& claim = claims.emplace_back(PlatformClaim{parse_platform(tag)});
    if (claim.is_conda && (claim.os == Os::gnu_linux || claim.os == Os::macos)) set_conda_floor(analysis, claim);
  }
  std::ranges::stable_sort(claims, {}, &PlatformClaim::floor);
  return claims;
}

std::unordered_set<const Binary*> running_binaries(const Analysis& analysis) {
  std::unordered_set<const Binary*> running;
  for (const Member& member : analysis.package.members) {
    if (member.binaries.empty() || is_exempt(analysis, member)) continue;
    for (const Binary& binary : member.binaries) {
      if (is_loadable(binary)) running.insert(&binary);
    }
  }
  return running;
}

bool runs(const Analysis& analysis, const Binary& binary) {
  return analysis.shared<running_binaries>().contains(&binary);
}

// Whether `other` is a wheel of the same release, Python and machine that the system takes where it refuses ours.
bool takes_twin(const Package& package, const std::string& other, const TargetSystem& system) {
  const std::optional<WheelName> ours = parse_wheel_name(package.file);
  const std::optional<WheelName> twin = parse_wheel_name(other);
  if (!ours || !twin || normalize_name(twin->name) != normalize_name(ours->name)) return false;
  if (twin->version != ours->version || twin->pythons != ours->pythons || twin->abis != ours->abis) return false;
  const std::string architecture = parse_platform(ours->platforms.front()).architecture;
  const auto fit = [&](const WheelName& wheel) {
    TagFit best = TagFit::other_system;
    for (const Platform& platform : parse_platforms(wheel.platforms)) {
      if (platform.architecture == architecture) best = std::max(best, fit_of(platform, system));
    }
    return best;
  };
  return fit(*twin) > fit(*ours);
}

std::vector<TargetSystem> find_targets(const Analysis& analysis) {
  if (analysis.targets.empty()) return {};
  std::vector<TargetSystem> systems = analysis.table<SystemsTable>().named(analysis.targets);
  if (!claims_a_platform(analysis)) return systems;
  std::erase_if(systems, [&](const TargetSystem& system) {
    const auto suits = [&](const PlatformClaim& claim) { return fit_of(claim, system) != TagFit::other_system; };
    const auto serves = [&](const std::string& other) { return takes_twin(analysis.package, other, system); };
    return std::ranges::none_of(claims_of(analysis), suits) || std::ranges::any_of(analysis.inputs, serves);
  });
  return systems;
}

}  // namespace

std::string_view PlatformClaim::floor_source() const {
  if (!is_conda) return "the tag is for";
  if (is_floor_assumed)
    return os == Os::macos ? "with no __osx, conda installs it on" : "with no __glibc, conda installs it on";
  return os == Os::macos ? "__osx admits" : "__glibc admits";
}

const std::vector<PlatformClaim>& claims_of(const Analysis& analysis) { return analysis.shared<find_claims>(); }

bool claims_os(const Analysis& analysis, Os os) {
  return std::ranges::contains(claims_of(analysis), os, &PlatformClaim::os);
}

bool claims_a_platform(const Analysis& analysis) {
  return std::ranges::any_of(claims_of(analysis), [](const PlatformClaim& claim) { return claim.os != Os::any; });
}

std::vector<const PlatformClaim*> claims_on(const Analysis& analysis, const Binary& binary) {
  std::vector<const PlatformClaim*> claims;
  if (!runs(analysis, binary)) return claims;
  spend(10 * claims_of(analysis).size());
  for (const PlatformClaim& claim : claims_of(analysis)) {
    if (claim.model().format == binary.format() && std::ranges::contains(claim.machines, binary.machine)) {
      claims.push_back(&claim);
    }
  }
  return claims;
}

bool is_promised(const Analysis& analysis, const Binary& binary) {
  return claims_a_platform(analysis) ? !claims_on(analysis, binary).empty() : runs(analysis, binary);
}

const PlatformClaim& oldest_claim(const Analysis& analysis) {
  static const PlatformClaim none;
  const std::vector<PlatformClaim>& claims = claims_of(analysis);
  const auto stated = std::ranges::find_if(claims, [](const PlatformClaim& claim) { return !claim.floor.empty(); });
  return stated != claims.end() ? *stated : claims.empty() ? none : claims.front();
}

const std::vector<TargetSystem>& targets_of(const Analysis& analysis) { return analysis.shared<find_targets>(); }

}  // namespace wheelgate
