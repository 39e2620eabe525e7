// The tag that a package's binaries earn, whichever it carries.

#include "facts/earned_tag.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "facts/macos.h"
#include "facts/system_abi.h"

namespace wheelgate {
namespace {

// What all the files for one machine take from the system.
struct Needs {
  std::vector<const Binary*> binaries;
  std::set<Libc> libcs;
  std::set<std::string_view> versions;
  std::set<std::string_view> libraries;
  int x86_64_level = 1;
};

std::map<std::string, Needs> needs_by_machine(const Context& context) {
  std::map<std::string, Needs> by_machine;
  for (const Member& member : context.package.members) {
    for (const Binary& binary : member.binaries) {
      if (binary.format != BinaryFormat::elf || !is_promised(context, binary)) continue;
      Needs& needs = by_machine[binary.machine];
      needs.binaries.push_back(&binary);
      needs.libcs.insert(libc_of(context, binary));
      needs.libcs.erase(Libc::unstated);
      for (const std::string_view version : system_versions(context, binary)) needs.versions.insert(version);
      needs.x86_64_level = std::max(needs.x86_64_level, binary.elf.x86_64_level);
      for (const Library& library : binary.libraries) {
        const bool is_everywhere = is_glibc_loader(library.name) || is_musl_libc(library.name);
        if (!is_everywhere && !is_bundled(context, binary, library.name)) needs.libraries.insert(library.name);
      }
    }
  }
  return by_machine;
}

Libc choose_libc(const Context& context, const Needs& needs) {
  if (needs.libcs.size() == 1) return *needs.libcs.begin();
  const bool claims_glibc = std::ranges::contains(claims_of(context), Libc::glibc, &PlatformClaim::libc);
  return !claims_glibc && std::ranges::contains(claims_of(context), Libc::musl, &PlatformClaim::libc) ? Libc::musl
                                                                                                      : Libc::glibc;
}

// The libc versions to try, oldest first.
std::vector<std::string_view> candidates(const Context& context, Libc libc, std::span<const LinuxPolicy> policies,
                                         const Needs& needs) {
  std::vector<std::string_view> versions;
  for (const LinuxPolicy& policy : policies) versions.push_back(policy.libc_version);
  if (versions.empty()) return versions;
  if (libc == Libc::musl) {
    // musl has no symbol versions, so nothing in a file shows that it runs on an older musl than it claims.
    const auto claim = std::ranges::find(claims_of(context), Libc::musl, &PlatformClaim::libc);
    const std::string_view floor = claim == claims_of(context).end() ? versions.back() : claim->floor;
    std::erase_if(versions, [&](std::string_view version) { return is_newer(floor, version); });
    return versions.empty() ? std::vector{floor} : versions;
  }
  std::string_view newest = versions.back();
  for (const std::string_view version : needs.versions) {
    if (family_of(version) == "GLIBC" && is_newer(number_of(version), newest)) newest = number_of(version);
  }
  if (newest != versions.back()) versions.push_back(newest);
  return versions;
}

std::vector<std::string> symbols_past(const Context& context, const Needs& needs, Libc libc, std::string_view version) {
  std::vector<std::string> past;
  const auto policies = policies_for(context, libc, needs.binaries.front()->machine);
  for (const std::string_view needed : needs.versions) {
    if (libc == Libc::glibc && !offers(policies, version, needed)) past.emplace_back(needed);
  }
  if (!past.empty()) return past;
  for (const Binary* binary : needs.binaries) {
    for (const MissingSymbol& symbol : missing_symbols(context, *binary, libc, version)) past.emplace_back(symbol.name);
  }
  return past;
}

std::vector<std::string> libraries_past(std::span<const LinuxPolicy> policies, const Needs& needs,
                                        std::string_view version) {
  const LinuxPolicy* policy = policy_at(policies, version);
  const auto& allowed = (policy != nullptr ? *policy : policies.back()).libraries;
  std::vector<std::string> past;
  for (const std::string_view library : needs.libraries) {
    if (!allowed.contains(library)) past.emplace_back(library);
  }
  return past;
}

std::string architecture_of(const Context& context, const Binary& binary) {
  const std::vector<const PlatformClaim*> claims = claims_on(context, binary);
  if (!claims.empty() && !claims.front()->is_conda) return claims.front()->architecture;
  return binary.machine == "arm" ? "armv7l" : binary.machine;
}

EarnedTag earn(const Context& context, const std::string& machine, const Needs& needs) {
  const Libc libc = choose_libc(context, needs);
  const std::span<const LinuxPolicy> policies = policies_for(context, libc, machine);
  const std::string architecture = architecture_of(context, *needs.binaries.front());
  const std::string plain = "linux_" + architecture;
  EarnedTag earned{machine, plain, plain, {"no policy covers the machine"}};
  for (const std::string_view version : candidates(context, libc, policies, needs)) {
    const std::vector<std::string> symbols = symbols_past(context, needs, libc, version);
    const std::vector<std::string> libraries = libraries_past(policies, needs, version);
    const std::string tag =
        text("{}linux_{}_{}", libc == Libc::musl ? "musl" : "many", replace_all(version, ".", "_"), architecture);
    earned.obstacles.clear();
    if (!symbols.empty()) earned.obstacles.push_back("needs " + samples_of(symbols));
    if (!libraries.empty()) earned.obstacles.push_back("does not bundle " + samples_of(libraries));
    if (symbols.empty() && earned.by_symbols == plain) earned.by_symbols = tag;
    if (!earned.obstacles.empty()) continue;
    earned.tag = tag;
    break;
  }
  if (needs.libcs.size() > 1) earned.obstacles.emplace_back("needs both glibc and musl");
  if (needs.x86_64_level > 1) earned.obstacles.push_back(text("needs x86-64-v{}", needs.x86_64_level));
  if (!earned.obstacles.empty()) earned.tag = plain;
  return earned;
}

std::vector<EarnedTag> earn_all(const Context& context) {
  std::vector<EarnedTag> tags;
  for (const auto& [machine, needs] : needs_by_machine(context)) tags.push_back(earn(context, machine, needs));
  return tags;
}

void earned_tags(const Context& context, Sink& sink) {
  for (const EarnedTag& earned : earned_linux_tags(context)) {
    std::string detail = join(earned.obstacles, "; ");
    if (earned.by_symbols != earned.tag) {
      detail += text("{}its symbols alone would earn {}", detail.empty() ? "" : "; ", earned.by_symbols);
    }
    sink.add({.text = earned.tag, .attributes = {{"by-symbols", earned.by_symbols}}, .detail = detail});
  }
  for (const std::string& tag : earned_macos_tags(context))
    sink.add({.text = tag, .attributes = {{"by-symbols", tag}}});
}

std::optional<Excuse> unless_tags_apply(const Context& context) {
  if (context.package.conda) return not_applicable("a conda package has no tag");
  if (!claims_a_platform(context) || claims_os(context, Os::gnu_linux) || claims_os(context, Os::macos)) {
    return std::nullopt;
  }
  return not_applicable("not for Linux or macOS");
}

const RegisterFacts registration{
    {.name = "earned-tag",
     .summary = "The most portable manylinux, musllinux or macOS tag that the binaries allow, for each machine. It is "
                "plain linux_* if they need a library that is neither bundled nor allowed, or a newer processor; "
                "`by-symbols` is the tag with those set aside.",
     .attributes = {"by-symbols"},
     .reads = Reads::binaries,
     .excuse = unless_tags_apply,
     .of_package = earned_tags},
};

}  // namespace

const std::vector<EarnedTag>& earned_linux_tags(const Context& context) { return context.shared<earn_all>(); }

}  // namespace wheelgate
