// The tag that a package's binaries earn, whichever it carries.

#include "loader/earned_tag.h"

#include <algorithm>

#include "analysis/bundled.h"
#include "analysis/claims.h"
#include "analysis/extensions.h"
#include "loader/process_symbols.h"
#include "loader/processor_needs.h"
#include "loader/refusals.h"
#include "loader/system_abi.h"

namespace wheelgate {
namespace {

// What all the files for one machine take from the system.
struct SystemNeeds {
  std::vector<const Binary*> binaries;
  std::set<Libc> libcs;
  std::map<std::string_view, SymbolVersion> versions;
  std::set<std::string_view> libraries;
  std::set<std::string> obstacles;  // to any tag but linux_*
};

// Before 3.11, CPython on musl also named its modules after glibc.
Libc libc_in_name(const Analysis& analysis, const Extension& module) {
  if (module.entry_point.empty()) return Libc::unstated;
  if (module.tag.contains("-linux-musl")) return Libc::musl;
  const auto is_old = [](const Interpreter& python) { return python.implementation != "cp" || python.is_before(11); };
  return module.tag.contains("-linux-gnu") && std::ranges::none_of(interpreters_of(analysis), is_old) ? Libc::glibc
                                                                                                      : Libc::unstated;
}

std::map<Machine, SystemNeeds> needs_by_machine(const Analysis& analysis) {
  std::map<Machine, SystemNeeds> by_machine;
  for (const Member& member : analysis.package.members) {
    for (const Binary& binary : member.binaries) {
      if (binary.format() != BinaryFormat::elf || !is_promised(analysis, binary)) continue;
      SystemNeeds& needs = by_machine[binary.machine];
      needs.binaries.push_back(&binary);
      needs.libcs.insert(libc_of(analysis, binary));
      for (const SymbolVersion& version : system_versions(analysis, binary)) needs.versions[version.name] = version;
      if (const Extension* module = extension_of(analysis, binary)) needs.libcs.insert(libc_in_name(analysis, *module));
      needs.libcs.erase(Libc::unstated);
      const std::optional<ProcessorNeed> processor = processor_need(analysis, member, binary);
      if (processor && !processor->mitigation) needs.obstacles.insert("needs " + processor->level);
      if (is_soft_float(binary)) needs.obstacles.insert("is soft-float");
      for (const MissingSymbol& symbol : python_build_symbols(analysis, binary))
        needs.obstacles.insert(text("needs {}", symbol.name));
      for (const Library& library : binary.libraries) {
        const bool is_everywhere = is_glibc_loader(library.name) || is_musl_libc(library.name);
        if (!is_everywhere && !is_bundled(analysis, binary, library.name)) needs.libraries.insert(library.name);
      }
    }
  }
  return by_machine;
}

Libc choose_libc(const Analysis& analysis, const SystemNeeds& needs) {
  if (needs.libcs.size() == 1) return *needs.libcs.begin();
  const bool claims_glibc = std::ranges::contains(claims_of(analysis), Libc::glibc, &PlatformClaim::libc);
  return !claims_glibc && std::ranges::contains(claims_of(analysis), Libc::musl, &PlatformClaim::libc) ? Libc::musl
                                                                                                       : Libc::glibc;
}

// The libc versions to try, oldest first.
std::vector<DottedVersion> candidates(const Analysis& analysis, Libc libc, std::span<const LinuxPolicy> policies,
                                      const SystemNeeds& needs) {
  std::vector<DottedVersion> versions;
  for (const LinuxPolicy& policy : policies) versions.push_back(policy.libc_version);
  if (versions.empty()) return versions;
  if (libc == Libc::musl) {
    // musl has no symbol versions, so nothing in a file shows that it runs on an older musl than it claims.
    const auto claim = std::ranges::find(claims_of(analysis), Libc::musl, &PlatformClaim::libc);
    const DottedVersion floor = claim == claims_of(analysis).end() ? versions.back() : claim->floor;
    std::erase_if(versions, [&](const DottedVersion& version) { return version < floor; });
    return versions.empty() ? std::vector{floor} : versions;
  }
  DottedVersion newest = versions.back();
  for (const auto& [name, version] : needs.versions) {
    if (version.family == "GLIBC") newest = std::max(newest, version.number);
  }
  if (newest != versions.back()) versions.push_back(newest);
  return versions;
}

// The imports with no version that are a C library's, and that this one lacks.
std::vector<std::string> unversioned_past(const Analysis& analysis, const Binary& binary, Libc libc,
                                          const DottedVersion& version) {
  std::vector<std::string> past;
  for (const Symbol& symbol : binary.imports) {
    if (symbol.binding != Binding::strong || !symbol.version.empty() || is_python_symbol(symbol.name)) continue;
    if (analysis.table<SystemLibrariesTable>().process_symbols.contains(symbol.name)) continue;
    const ProcessSymbol in_glibc =
        find_in_glibc(analysis, libc == Libc::glibc ? version : DottedVersion(), symbol.name);
    const bool is_missing = libc == Libc::musl
                                ? in_glibc.is_defined && !is_in_musl(analysis, binary, symbol.name)
                                : !in_glibc.explanation.empty() &&
                                      !std::ranges::contains(binary.libraries, in_glibc.library, &Library::name);
    if (is_missing && !is_defined_by_package(analysis, symbol.name)) past.emplace_back(symbol.name);
  }
  return past;
}

std::vector<std::string> symbols_past(const Analysis& analysis, const SystemNeeds& needs, Libc libc,
                                      const DottedVersion& version) {
  std::vector<std::string> past;
  const auto policies = analysis.table<ManylinuxTable>().policies(libc, needs.binaries.front()->machine);
  for (const auto& [name, needed] : needs.versions) {
    if (libc == Libc::glibc && !offers(policies, version, needed)) past.emplace_back(name);
  }
  if (!past.empty()) return past;
  for (const Binary* binary : needs.binaries) {
    for (const MissingSymbol& symbol : missing_symbols(analysis, *binary, libc, version))
      past.emplace_back(symbol.name);
    past.append_range(unversioned_past(analysis, *binary, libc, version));
    if (const std::optional<Refusal> refusal = relocation_refusal(*binary, libc, version))
      past.push_back(refusal->code);
    if (misalignment(analysis, *binary, libc == Libc::glibc && version < DottedVersion{2, 35}))
      past.emplace_back("smaller pages");
  }
  return past;
}

std::vector<std::string> libraries_past(std::span<const LinuxPolicy> policies, const SystemNeeds& needs,
                                        const DottedVersion& version) {
  const LinuxPolicy* policy = policy_at(policies, version);
  const auto& allowed = (policy != nullptr ? *policy : policies.back()).libraries;
  std::vector<std::string> past;
  for (const std::string_view library : needs.libraries) {
    if (!allowed.contains(library)) past.emplace_back(library);
  }
  return past;
}

std::string architecture_of(const Analysis& analysis, const Binary& binary) {
  const std::vector<const PlatformClaim*> claims = claims_on(analysis, binary);
  if (!claims.empty() && !claims.front()->is_conda) return claims.front()->architecture;
  return binary.machine == Machine::arm ? "armv7l" : std::string(to_string(binary.machine));
}

EarnedTag earn(const Analysis& analysis, Machine machine, const SystemNeeds& needs) {
  const Libc libc = choose_libc(analysis, needs);
  const std::span<const LinuxPolicy> policies = analysis.table<ManylinuxTable>().policies(libc, machine);
  const std::string architecture = architecture_of(analysis, *needs.binaries.front());
  const std::string plain = "linux_" + architecture;
  EarnedTag earned{machine, plain, plain, {"manylinux and musllinux have no tag for the machine"}};
  for (const DottedVersion& version : candidates(analysis, libc, policies, needs)) {
    const std::vector<std::string> symbols = symbols_past(analysis, needs, libc, version);
    const std::vector<std::string> libraries = libraries_past(policies, needs, version);
    const std::string tag = text("{}linux_{}_{}", libc == Libc::musl ? "musl" : "many",
                                 replace_all(to_string(version), ".", "_"), architecture);
    earned.obstacles.clear();
    if (!symbols.empty()) earned.obstacles.push_back("needs " + samples_of(symbols));
    if (!libraries.empty()) earned.obstacles.push_back("does not bundle " + samples_of(libraries));
    if (symbols.empty() && earned.by_symbols == plain) earned.by_symbols = tag;
    if (!earned.obstacles.empty()) continue;
    earned.tag = tag;
    break;
  }
  if (needs.libcs.size() > 1) earned.obstacles.emplace_back("needs both glibc and musl");
  earned.obstacles.append_range(needs.obstacles);
  // The policies for Arm are for armv7l alone.
  if (machine == Machine::arm && architecture != "armv7l")
    earned.obstacles.push_back(text("manylinux and musllinux have no tag for {}", architecture));
  if (!earned.obstacles.empty()) earned.tag = plain;
  return earned;
}

std::vector<EarnedTag> earn_all(const Analysis& analysis) { return earned_linux_tags(analysis, {}); }

std::vector<std::string> earn_macos(const Analysis& analysis) {
  std::map<Machine, DottedVersion> newest;
  for (const Member& member : analysis.package.members) {
    for (const Binary& binary : member.binaries) {
      if (binary.apple_platform() != "macos" || !is_promised(analysis, binary)) continue;
      newest[binary.machine] =
          std::max(newest[binary.machine], effective_macos(binary.macho()->minimum_os, binary.machine));
    }
  }
  const bool is_universal = std::ranges::contains(claims_of(analysis), "universal2", &PlatformClaim::architecture);
  if (is_universal && newest.contains(Machine::aarch64) && newest.contains(Machine::x86_64)) {
    const DottedVersion &arm = newest[Machine::aarch64], &intel = newest[Machine::x86_64];
    return {macos_tag(arm[0] > 11 ? std::max(arm, intel) : intel, "universal2")};
  }
  std::vector<std::string> tags;
  tags.reserve(newest.size());
  for (const auto& [machine, version] : newest) tags.push_back(macos_tag(version, apple_name(machine)));
  return tags;
}

}  // namespace

const std::vector<EarnedTag>& earned_linux_tags(const Analysis& analysis) { return analysis.shared<earn_all>(); }

std::vector<EarnedTag> earned_linux_tags(const Analysis& analysis, const std::set<std::string>& spared) {
  std::vector<EarnedTag> tags;
  for (auto& [machine, needs] : needs_by_machine(analysis)) {
    for (const std::string& library : spared) needs.libraries.erase(library);
    tags.push_back(earn(analysis, machine, needs));
  }
  return tags;
}

const std::vector<std::string>& earned_macos_tags(const Analysis& analysis) { return analysis.shared<earn_macos>(); }

DottedVersion effective_macos(const DottedVersion& version, Machine machine) {
  const DottedVersion big_sur{11, 0};
  return version == DottedVersion{10, 16} || (machine == Machine::aarch64 && version < big_sur) ? big_sur : version;
}

std::string macos_tag(const DottedVersion& version, std::string_view architecture) {
  return text("macosx_{}_{}_{}", version[0], version[0] == 10 ? version[1] : 0, architecture);
}

}  // namespace wheelgate
