#include "facts/promise.h"

#include <algorithm>
#include <unordered_set>

#include "base/text.h"
#include "facts/declarations.h"
#include "model/name.h"
#include "model/tag.h"

namespace wheelgate {
namespace {

// The lowest major.minor, from `major` on, that all the package's specs for a virtual package admit.
std::optional<std::string> virtual_floor(const Package& package, std::string_view name, int major) {
  std::vector<MatchSpec> specs = conda_depends(package);
  std::ranges::move(conda_depends(package, "constrains"), std::back_inserter(specs));
  std::erase_if(specs, [&](const MatchSpec& spec) { return spec.name != name; });
  for (int step = 0; step < 4000 && !specs.empty(); ++step) {
    spend(300 * specs.size());
    std::string version = text("{}.{}", major + (step / 100), step % 100);
    if (!std::ranges::all_of(specs, [&](const MatchSpec& spec) { return spec.admits(version); })) continue;
    return step == 0 ? std::nullopt : std::optional(std::move(version));
  }
  return std::nullopt;
}

void set_conda_floor(const Package& package, PlatformClaim& claim) {
  const bool is_linux = claim.os == Os::gnu_linux;
  const auto floor = is_linux ? virtual_floor(package, "__glibc", 2) : virtual_floor(package, "__osx", 10);
  claim.is_floor_assumed = !floor;
  claim.floor = floor.value_or(is_linux ? "2.17" : oldest_macos_in_use);
}

std::vector<PlatformClaim> find_claims(const Context& context) {
  std::vector<PlatformClaim> claims;
  for (const std::string& tag : context.package.platforms) {
    PlatformClaim& claim = claims.emplace_back(PlatformClaim{parse_platform(tag)});
    if (claim.is_conda && (claim.os == Os::gnu_linux || claim.os == Os::macos)) set_conda_floor(context.package, claim);
  }
  std::ranges::stable_sort(claims,
                           [](const PlatformClaim& a, const PlatformClaim& b) { return is_newer(b.floor, a.floor); });
  return claims;
}

std::unordered_set<const Binary*> running_binaries(const Context& context) {
  std::unordered_set<const Binary*> running;
  for (const Member& member : context.package.members) {
    if (member.binaries.empty() || is_carried(role_of(context, member))) continue;
    for (const Binary& binary : member.binaries) {
      if (is_loadable(binary)) running.insert(&binary);
    }
  }
  return running;
}

bool runs(const Context& context, const Binary& binary) { return context.shared<running_binaries>().contains(&binary); }

bool is_for_libc(const Platform& platform, const TargetSystem& system) {
  if (platform.os != Os::gnu_linux) return false;
  return platform.libc == Libc::unstated || (platform.libc == Libc::musl) == (system.libc == "musl");
}

// Whether `other` is a wheel of the same release, Python and machine that the system takes where it refuses ours.
bool takes_twin(const Package& package, const std::string& other, const TargetSystem& system) {
  const std::optional<WheelName> ours = parse_wheel_name(package.file);
  const std::optional<WheelName> twin = parse_wheel_name(other);
  if (!ours || !twin || normalize_name(twin->name) != normalize_name(ours->name)) return false;
  if (twin->version != ours->version || twin->pythons != ours->pythons || twin->abis != ours->abis) return false;
  const std::string architecture = parse_platform(ours->platforms.front()).architecture;
  const auto fit = [&](const WheelName& wheel) {
    TagFit best = TagFit::refused;
    for (const Platform& platform : parse_platforms(wheel.platforms)) {
      if (platform.architecture == architecture) best = std::max(best, fit_of(platform, system));
    }
    return best;
  };
  return fit(*twin) > fit(*ours);
}

std::vector<TargetSystem> find_targets(const Context& context) {
  if (context.targets.empty()) return {};
  std::vector<TargetSystem> systems = target_systems(context.table("systems"), context.targets);
  if (!claims_a_platform(context)) return systems;
  std::erase_if(systems, [&](const TargetSystem& system) {
    const auto suits = [&](const PlatformClaim& claim) { return is_for_libc(claim, system); };
    const auto serves = [&](const std::string& other) { return takes_twin(context.package, other, system); };
    return std::ranges::none_of(claims_of(context), suits) || std::ranges::any_of(context.inputs, serves);
  });
  return systems;
}

using Names = std::unordered_set<std::string>;

// A link has no machine of its own.
std::string link_key(std::string_view name) { return "/" + lower(base_name(name)); }

void add_library_names(const Package& package, Names& names) {
  for (const Member& member : package.members) {
    if (!member.link_target.empty()) names.insert(link_key(member.path));
    for (const Binary& binary : member.binaries) {
      if (!is_loadable(binary)) continue;
      names.insert(library_key(binary, member.path));
      // Windows goes by the file's name alone, and a renamed DLL still has its old one inside.
      if (binary.format != BinaryFormat::pe && !binary.soname.empty()) names.insert(library_key(binary, binary.soname));
    }
  }
}

Names bundled_names(const Context& context) {
  Names names;
  add_library_names(context.package, names);
  return names;
}

Names alongside_names(const Context& context) {
  Names names;
  for (const Package& package : context.alongside) add_library_names(package, names);
  return names;
}

Names linked_names(const Context& context) {
  Names names;
  for (const Member& member : context.package.members) {
    for (const Binary& binary : member.binaries) {
      for (const Library& library : binary.libraries) names.insert(library_key(binary, library.name));
    }
  }
  return names;
}

bool holds(const Names& names, const Binary& needer, std::string_view library) {
  return names.contains(library_key(needer, library)) || names.contains(link_key(library));
}

}  // namespace

std::string_view PlatformClaim::promiser() const {
  if (!is_conda) return "the tag promises";
  if (is_floor_assumed)
    return os == Os::macos ? "with no __osx, conda installs it on" : "with no __glibc, conda installs it on";
  return os == Os::macos ? "__osx admits" : "__glibc admits";
}

const std::vector<PlatformClaim>& claims_of(const Context& context) { return context.shared<find_claims>(); }

bool claims_os(const Context& context, Os os) {
  return std::ranges::contains(claims_of(context), os, &PlatformClaim::os);
}

bool claims_a_platform(const Context& context) {
  return std::ranges::any_of(claims_of(context), [](const PlatformClaim& claim) { return claim.os != Os::any; });
}

std::vector<const PlatformClaim*> claims_on(const Context& context, const Binary& binary) {
  std::vector<const PlatformClaim*> claims;
  if (!runs(context, binary)) return claims;
  spend(10 * claims_of(context).size());
  for (const PlatformClaim& claim : claims_of(context)) {
    if (binary_format_of(claim.os) == binary.format && std::ranges::contains(claim.machines, binary.machine)) {
      claims.push_back(&claim);
    }
  }
  return claims;
}

bool is_promised(const Context& context, const Binary& binary) {
  return claims_a_platform(context) ? !claims_on(context, binary).empty() : runs(context, binary);
}

const std::vector<TargetSystem>& targets_of(const Context& context) { return context.shared<find_targets>(); }

bool is_bundled(const Context& context, const Binary& needer, std::string_view library) {
  return holds(context.shared<bundled_names>(), needer, library);
}

bool is_supplied(const Context& context, const Binary& needer, std::string_view library) {
  return is_bundled(context, needer, library) || holds(context.shared<alongside_names>(), needer, library);
}

bool is_linked(const Context& context, const Member& member, const Binary& binary) {
  const Names& names = context.shared<linked_names>();
  return names.contains(library_key(binary, member.path)) || names.contains(library_key(binary, binary.soname));
}

std::string library_key(const Binary& binary, std::string_view name) {
  spend(100 + name.size());
  return binary.machine + link_key(name);
}

}  // namespace wheelgate
