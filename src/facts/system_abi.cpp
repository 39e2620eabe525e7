#include "facts/system_abi.h"

#include <algorithm>
#include <map>
#include <unordered_set>

#include "base/text.h"

namespace wheelgate {
namespace {

struct PolicyCache {
  mutable std::map<std::pair<Libc, std::string>, std::vector<LinuxPolicy>> by_machine;
};

PolicyCache empty_cache(const Context& /*context*/) { return {}; }

bool is_governed(std::span<const LinuxPolicy> policies, std::string_view version) {
  if (policies.empty()) return false;
  const std::string prefix = text("{}_", family_of(version));
  const auto next = policies.back().versions.lower_bound(prefix);
  return next != policies.back().versions.end() && next->starts_with(prefix);
}

bool needs(const Binary& binary, std::string_view library) {
  spend(2 * binary.libraries.size());
  return std::ranges::contains(binary.libraries, library, &Library::name);
}

using Symbols = std::unordered_set<std::string_view>;

// Every symbol that some system lacks.
Symbols doubtful_symbols(const Context& context) {
  Symbols symbols;
  const auto add = [&](const Tree& lists) {
    for (const auto& [key, words] : lists.entries()) {
      for (const std::string_view word : split_words(words.string())) symbols.insert(word);
    }
  };
  for (const auto& [libc, policies] : context.table("manylinux").entries()) {
    for (const auto& [version, policy] : policies.entries()) add(policy["forbidden"]);
  }
  add(context.table("musl"));
  return symbols;
}

// Those of them that the package does not define for itself, as it does with a bundled zlib or a compatibility shim.
Symbols doubtful_from_system(const Context& context) {
  Symbols symbols = context.shared<doubtful_symbols>();
  for (const Member& member : context.package.members) {
    for (const Binary& binary : member.binaries) {
      if (binary.kind != BinaryKind::library || !is_linked(context, member, binary)) continue;
      for (const Symbol& symbol : binary.exports) symbols.erase(symbol.name);
    }
  }
  return symbols;
}

std::vector<const Symbol*> doubtful_imports(const Context& context, const Binary& binary) {
  std::vector<const Symbol*> imports;
  const Symbols& doubtful = context.shared<doubtful_symbols>();
  for (const Symbol& symbol : binary.imports) {
    if (symbol.binding == Binding::weak || !doubtful.contains(symbol.name)) continue;
    if (context.shared<doubtful_from_system>().contains(symbol.name)) imports.push_back(&symbol);
  }
  return imports;
}

std::optional<std::string> why_forbidden(const Context& context, const Binary& binary, const LinuxPolicy& policy,
                                         std::string_view name) {
  for (const auto& [library, symbols] : policy.forbidden) {
    if (!symbols.contains(name) || !needs(binary, library) || is_supplied(context, binary, library)) continue;
    return text("not every system's {} has it", library);
  }
  return std::nullopt;
}

std::optional<std::string> why_not_in_musl(const Context& context, std::string_view musl, std::string_view name) {
  for (const auto& [release, words] : context.table("musl").entries()) {
    // A tag has no patch number, so it is held only to the series that a symbol came with.
    const std::string series = release.substr(0, release.rfind('.'));
    const bool is_later = is_newer(std::ranges::count(musl, '.') > 1 ? release : series, musl);
    if (is_later && std::ranges::contains(split_words(words.string()), name)) return "came with musl " + release;
  }
  return std::nullopt;
}

}  // namespace

Libc libc_of(const Context& context, const Binary& binary) {
  const std::string_view interpreter = base_name(binary.elf.interpreter);
  if (binary.kind == BinaryKind::executable && !interpreter.empty() && !is_bundled(context, binary, interpreter)) {
    if (is_musl_libc(interpreter)) return Libc::musl;
    if (is_glibc_loader(interpreter)) return Libc::glibc;
  }
  for (const Library& library : binary.libraries) {
    const bool is_musl = is_musl_libc(library.name);
    if (!is_musl && library.name != "libc.so.6") continue;
    if (!is_bundled(context, binary, library.name)) return is_musl ? Libc::musl : Libc::glibc;
  }
  return Libc::unstated;
}

std::span<const LinuxPolicy> policies_for(const Context& context, Libc libc, const std::string& machine) {
  auto& cache = context.shared<empty_cache>().by_machine;
  spend(20);
  if (const auto found = cache.find({libc, machine}); found != cache.end()) return found->second;
  spend(200'000);
  return cache[{libc, machine}] =
             linux_policies(context.table("manylinux"), libc == Libc::musl ? "musl" : "glibc", machine);
}

const LinuxPolicy* policy_at(std::span<const LinuxPolicy> policies, std::string_view libc_version) {
  for (const LinuxPolicy& policy : policies) {
    if (!is_newer(libc_version, policy.libc_version)) return &policy;
  }
  return nullptr;
}

std::string_view family_of(std::string_view version) { return version.substr(0, version.find('_')); }

std::string_view number_of(std::string_view version) {
  const std::string_view rest = version.substr(std::min(family_of(version).size() + 1, version.size()));
  return !rest.empty() && is_digit(rest.front()) ? rest : "";
}

std::vector<std::string_view> system_versions(const Context& context, const Binary& binary) {
  std::vector<std::string_view> versions;
  for (const VersionNeed& need : binary.elf.version_needs) {
    spend(500);
    if (need.is_weak || is_glibc_loader(need.library) || is_supplied(context, binary, need.library)) continue;
    // conda packages get the C++ runtime, zlib and all else but glibc from their dependencies.
    if (!context.package.conda || family_of(need.version) == "GLIBC") versions.emplace_back(need.version);
  }
  std::ranges::sort(versions, [](auto a, auto b) { return compare_naturally(a, b) < 0; });
  versions.erase(std::ranges::unique(versions).begin(), versions.end());
  return versions;
}

bool offers(std::span<const LinuxPolicy> policies, std::string_view glibc, std::string_view version) {
  const LinuxPolicy* policy = policy_at(policies, glibc);
  if (family_of(version) == "GLIBC" && !number_of(version).empty()) {
    if (!is_newer(number_of(version), glibc)) return true;
    // A policy may go past its own number: every aarch64 system with 2.17 has GLIBC_2.18.
    return policy != nullptr && (policy->libc_version == glibc || policy == policies.data()) &&
           policy->versions.contains(version);
  }
  if (version == "GLIBC_PRIVATE") return false;
  return policy == nullptr || policy->versions.contains(version) || !is_governed(policies, version);
}

bool offers(std::span<const LinuxPolicy> policies, const TargetSystem& system, std::string_view version) {
  const auto newest = system.newest_versions.find(family_of(version));
  if (newest == system.newest_versions.end() || number_of(version).empty()) {
    return offers(policies, system.libc_version, version);
  }
  return !is_newer(number_of(version), newest->second);
}

std::vector<MissingSymbol> missing_symbols(const Context& context, const Binary& binary, Libc libc,
                                           std::string_view libc_version) {
  std::vector<MissingSymbol> missing;
  const std::span<const LinuxPolicy> policies = policies_for(context, libc, binary.machine);
  if (policies.empty()) return missing;
  const LinuxPolicy* policy = policy_at(policies, libc_version);
  for (const Symbol* symbol : doubtful_imports(context, binary)) {
    spend(2000);
    if (libc == Libc::glibc && !offers(policies, libc_version, symbol->version)) continue;
    auto reason = why_forbidden(context, binary, policy != nullptr ? *policy : policies.back(), symbol->name);
    if (!reason && libc == Libc::musl) reason = why_not_in_musl(context, libc_version, symbol->name);
    if (reason) missing.push_back({symbol->name, std::move(*reason)});
  }
  return missing;
}

std::optional<Excuse> unless_linux(const Context& context) {
  if (claims_os(context, Os::gnu_linux) || !targets_of(context).empty()) return std::nullopt;
  return not_applicable(claims_a_platform(context) ? "not for Linux" : "it names no platform, and no --target does");
}

}  // namespace wheelgate
