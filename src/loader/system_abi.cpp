#include "loader/system_abi.h"

#include <algorithm>

#include "analysis/bundled.h"
#include "analysis/claims.h"
#include "analysis/interpreters.h"
#include "knowledge/binaries.h"
#include "knowledge/libraries.h"
#include "loader/linkage.h"

namespace wheelgate {
namespace {

// Whether the policies set a limit on the family of the version.
bool is_governed(std::span<const LinuxPolicy> policies, const SymbolVersion& version) {
  if (policies.empty()) return false;
  const std::string_view prefix = version.name.substr(0, version.name.find('_') + 1);
  const auto next = policies.back().versions.lower_bound(prefix);
  return !prefix.empty() && next != policies.back().versions.end() && next->starts_with(prefix);
}

bool needs(const Binary& binary, std::string_view library) {
  return std::ranges::contains(binary.libraries, library, &Library::name);
}

uint64_t page_size(const Analysis& analysis, const Binary& binary) {
  const auto& table = analysis.table<PlatformsTable>();
  if (claims_os(analysis, Os::android)) return binary.bits == 64 ? table.android_page_size : table.page_size;
  return table.page_sizes.contains(binary.machine) ? table.page_sizes.at(binary.machine) : table.page_size;
}

bool is_congruent(const LoadSegment& segment, uint64_t modulus) {
  return modulus == 0 || (segment.address - segment.offset) % modulus == 0;
}

using Symbols = std::unordered_set<std::string_view>;

// Whether some system lacks the symbol, though its version does not show it.
bool is_doubtful(const Analysis& analysis, std::string_view symbol) {
  return analysis.table<ManylinuxTable>().ever_forbidden.contains(symbol) ||
         analysis.table<MuslTable>().added.contains(symbol);
}

// Those of them, and of the C library's, that the package defines for itself, as with a bundled zlib or a shim.
Symbols doubtful_from_package(const Analysis& analysis) {
  Symbols symbols;
  for (const Member& member : analysis.package.members) {
    for (const Binary& binary : member.binaries) {
      if (binary.kind != BinaryKind::library || dependents_of(analysis, binary).empty()) continue;
      for (const Symbol& symbol : binary.exports) {
        if (is_doubtful(analysis, symbol.name) || analysis.table<LibcSymbolsTable>().glibc.contains(symbol.name))
          symbols.insert(symbol.name);
      }
    }
  }
  return symbols;
}

std::optional<std::string> why_not_in_musl(const Analysis& analysis, const DottedVersion& musl, std::string_view name) {
  const SymbolReleases& added = analysis.table<MuslTable>().added;
  const auto release = added.find(name);
  // A tag has no patch number, so it is held only to the series that a symbol came with.
  if (release == added.end() || release->second.resized(musl.size()) <= musl) return std::nullopt;
  return text("came with musl {}", release->second);
}

std::optional<std::string> why_forbidden(const Analysis& analysis, const Binary& binary, const LinuxPolicy& policy,
                                         std::string_view name) {
  for (const auto& [library, symbols] : policy.forbidden) {
    if (!symbols.contains(name) || !needs(binary, library) || is_supplied(analysis, binary, library)) continue;
    return text("not every system's {} has it", library);
  }
  return std::nullopt;
}

}  // namespace

const LinuxPolicy* policy_at(std::span<const LinuxPolicy> policies, const DottedVersion& libc_version) {
  const auto found = std::ranges::lower_bound(policies, libc_version, {}, &LinuxPolicy::libc_version);
  return found == policies.end() ? nullptr : &*found;
}

std::vector<SymbolVersion> system_versions(const Analysis& analysis, const Binary& binary) {
  std::vector<SymbolVersion> versions;
  for (const VersionNeed& need : binary.elf()->version_needs) {
    if (need.is_weak || is_glibc_loader(need.library) || is_supplied(analysis, binary, need.library)) continue;
    SymbolVersion version = parse_symbol_version(need.version);
    // conda packages get the C++ runtime, zlib and all else but glibc from their dependencies.
    if (!analysis.package.conda || version.family == "GLIBC") versions.push_back(std::move(version));
  }
  std::ranges::sort(versions, [](const auto& a, const auto& b) { return compare_naturally(a.name, b.name) < 0; });
  versions.erase(std::ranges::unique(versions, {}, &SymbolVersion::name).begin(), versions.end());
  return versions;
}

bool offers(std::span<const LinuxPolicy> policies, const DottedVersion& glibc, const SymbolVersion& version) {
  const LinuxPolicy* policy = policy_at(policies, glibc);
  if (version.family == "GLIBC" && !version.number.empty()) {
    if (version.number <= glibc) return true;
    // A policy may go past its own number: every aarch64 system with 2.17 has GLIBC_2.18.
    return policy != nullptr && (policy->libc_version == glibc || policy == policies.data()) &&
           policy->versions.contains(version.name);
  }
  if (version.name == "GLIBC_PRIVATE") return false;
  return policy == nullptr || policy->versions.contains(version.name) || !is_governed(policies, version);
}

bool offers(std::span<const LinuxPolicy> policies, const TargetSystem& system, const SymbolVersion& version) {
  const auto newest = system.newest_versions.find(version.family);
  if (newest == system.newest_versions.end() || version.number.empty())
    return offers(policies, system.libc_version, version);
  return version.number <= newest->second;
}

bool is_defined_by_package(const Analysis& analysis, std::string_view name) {
  return analysis.shared<doubtful_from_package>().contains(name);
}

std::vector<MissingSymbol> python_build_symbols(const Analysis& analysis, const Binary& binary) {
  const std::vector<Interpreter>& pythons = interpreters_of(analysis);
  const auto is_old = [](const Interpreter& python) { return python.major == 2 || python.minor < 7; };
  const auto is_wide = [](const Interpreter& python) { return python.major == 2 && python.flags != "m"; };
  std::vector<MissingSymbol> missing;
  if (std::ranges::none_of(pythons, is_old)) return missing;
  for (const Symbol& symbol : binary.imports) {
    if (symbol.binding == Binding::weak) continue;
    if (symbol.name.starts_with("PyFPE_")) {
      missing.push_back({symbol.name, "only a Python built --with-fpectl has it"});
    } else if (symbol.name.contains("PyUnicodeUCS2_") && std::ranges::any_of(pythons, is_wide)) {
      missing.push_back({symbol.name, "only a narrow build of Python 2 has it"});
    }
  }
  return missing;
}

bool is_soft_float(const Binary& binary) {
  constexpr uint32_t ef_arm_abi_float_soft = 0x200;
  return binary.machine == Machine::arm && (binary.elf()->flags & ef_arm_abi_float_soft) != 0;
}

std::optional<std::string> misalignment(const Analysis& analysis, const Binary& binary, bool meets_old_glibc) {
  const uint64_t page = page_size(analysis, binary);
  const bool is_strict = meets_old_glibc && binary.kind == BinaryKind::library;
  for (const LoadSegment& segment : binary.elf()->segments) {
    std::string fault;
    if (!is_congruent(segment, page)) {
      fault = text("cannot be mapped where pages are {} KiB", page / 1024);
    } else if (is_strict && segment.alignment % page != 0) {
      fault = text("is aligned to {:#x}, which glibc before 2.35 refuses where pages are {} KiB", segment.alignment,
                   page / 1024);
    } else if (is_strict && !is_congruent(segment, segment.alignment)) {
      fault = text("breaks its own alignment of {:#x}, which glibc before 2.35 refuses", segment.alignment);
    } else {
      continue;
    }
    return text("offset {:#x} and address {:#x} {}", segment.offset, segment.address, fault);
  }
  return std::nullopt;
}

std::vector<MissingSymbol> missing_symbols(const Analysis& analysis, const Binary& binary, Libc libc,
                                           const DottedVersion& libc_version) {
  std::vector<MissingSymbol> missing;
  const std::span<const LinuxPolicy> policies = analysis.table<ManylinuxTable>().policies(libc, binary.machine);
  if (policies.empty()) return missing;
  const LinuxPolicy* policy = policy_at(policies, libc_version);
  for (const Symbol& symbol : binary.imports) {
    if (symbol.binding == Binding::weak || !is_doubtful(analysis, symbol.name) ||
        is_defined_by_package(analysis, symbol.name))
      continue;
    if (libc == Libc::glibc && !offers(policies, libc_version, parse_symbol_version(symbol.version))) continue;
    auto reason = why_forbidden(analysis, binary, policy != nullptr ? *policy : policies.back(), symbol.name);
    if (!reason && libc == Libc::musl) reason = why_not_in_musl(analysis, libc_version, symbol.name);
    if (reason) missing.push_back({symbol.name, std::move(*reason)});
  }
  return missing;
}

}  // namespace wheelgate
