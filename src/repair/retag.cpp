#include "repair/retag.h"

#include "analysis/claims.h"
#include "loader/earned_tag.h"

namespace wheelgate {
namespace {

// A manylinux tag in the spelling of PEP 600, and in the older one, which is all that pip knew before 20.3.
std::vector<std::string> spellings_of(const std::string& tag) {
  const Platform platform = parse_platform(tag);
  if (platform.libc != Libc::glibc) return {tag};
  std::vector<std::string> tags{
      text("manylinux_{}_{}_{}", platform.floor[0], platform.floor[1], platform.architecture)};
  for (const std::string_view family : {"manylinux1", "manylinux2010", "manylinux2014"}) {
    std::string older = text("{}_{}", family, platform.architecture);
    if (parse_platform(older).floor == platform.floor) tags.push_back(std::move(older));
  }
  return tags;
}

// What else stands in the way of a tag is left to the proof, whose rules explain it and can be waived.
std::vector<std::string> linux_tags(const Analysis& bundled, const std::set<std::string>& spared,
                                    const RepairSettings& settings, RepairPlan& plan) {
  const PlatformClaim& claim = oldest_claim(bundled);
  const bool is_given = !settings.platform.empty();
  if (is_given && !settings.adds_earned_tag) return {settings.platform};
  // A static program may be tagged for glibc and musl at once, and one earned tag would lose the users of the other.
  const auto claims = [&](Libc libc) { return std::ranges::contains(claims_of(bundled), libc, &PlatformClaim::libc); };
  if (!is_given && claims(Libc::glibc) && claims(Libc::musl)) return bundled.package.platforms;
  const std::vector<EarnedTag> all = earned_linux_tags(bundled, spared);
  const auto earned = std::ranges::find_if(
      all, [&](const EarnedTag& tag) { return std::ranges::contains(claim.machines, tag.machine); });
  if (earned == all.end()) {
    if (claim.libc == Libc::unstated)
      plan.refusals.push_back(
          text("No binary in it is for {}, so its tag cannot be worked out. Name one with --plat.", claim.tag));
    return bundled.package.platforms;
  }
  const Platform best = parse_platform(earned->obstacles.empty() ? earned->tag : earned->by_symbols);
  if (is_given) {
    if (best.libc != claim.libc || best.floor >= claim.floor) return {settings.platform};
    return {best.tag, settings.platform};
  }
  if (best.libc == Libc::unstated && claim.libc != Libc::unstated) return bundled.package.platforms;
  if (best.libc == Libc::unstated)
    plan.refusals.push_back(text("It cannot have a portable tag: {}.", join(earned->obstacles, "; ")));
  return {best.tag};
}

std::vector<std::string> macos_tags(const Analysis& bundled) {
  std::vector<std::string> tags;
  for (const PlatformClaim& claim : claims_of(bundled)) {
    std::string& tag = tags.emplace_back(claim.tag);
    for (const Platform& earned : parse_platforms(earned_macos_tags(bundled))) {
      if (earned.architecture == claim.architecture && earned.floor[0] >= 10) tag = earned.tag;
    }
  }
  return tags;
}

void expect_machines(const Platform& claim, const std::vector<std::string>& required) {
  for (const std::string& name : required) {
    const std::vector<Machine> machines = parse_platform("macosx_11_0_" + name).machines;
    const auto is_claimed = [&](Machine machine) { return std::ranges::contains(claim.machines, machine); };
    if (machines.empty() || !std::ranges::all_of(machines, is_claimed))
      fail(ErrorKind::usage, "--require-archs asks for {}, but the wheel is for {}", name, claim.tag);
  }
}

}  // namespace

std::vector<std::string> target_platforms(const Package& wheel, const RepairSettings& settings) {
  std::vector<std::string> tags;
  for (const Platform& claim : parse_platforms(wheel.platforms)) {
    expect_machines(claim, settings.required_machines);
    std::string& tag = tags.emplace_back(claim.tag);
    if (!settings.platform.empty()) {
      const Platform wanted = parse_platform(tag = settings.platform);
      if (wanted.os != claim.os || wanted.machines != claim.machines || wanted.is_conda)
        fail(ErrorKind::usage, "{} is not a tag for the system and machine of {}", tag, claim.tag);
    } else if (!settings.macos_target.empty() && claim.os == Os::macos) {
      const Machine machine = claim.machines.size() == 1 ? claim.machines.front() : Machine::x86_64;
      tag = macos_tag(effective_macos(DottedVersion(settings.macos_target), machine), claim.architecture);
    }
  }
  return tags;
}

void plan_tags(const Analysis& bundled, const std::set<std::string>& spared, const RepairSettings& settings,
               RepairPlan& plan) {
  const Os os = oldest_claim(bundled).os;
  std::vector<std::string> tags = bundled.package.platforms;
  if (os == Os::gnu_linux) tags = linux_tags(bundled, spared, settings, plan);
  if (os == Os::macos && settings.platform.empty() && settings.macos_target.empty()) tags = macos_tags(bundled);
  std::set<std::string> sorted;
  for (const std::string& tag : tags) sorted.insert_range(spellings_of(tag));
  plan.platforms.assign_range(sorted);
}

}  // namespace wheelgate
