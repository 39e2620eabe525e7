#pragma once

// What a Linux binary takes from the system, and whether the systems of some age have it.

#include "analysis/analysis.h"
#include "knowledge/linux.h"

namespace wheelgate {

// The policy that speaks for a libc version: the next one up where it has none of its own. Null past the newest.
const LinuxPolicy* policy_at(std::span<const LinuxPolicy> policies, const DottedVersion& libc_version);

// The versions without which an ELF file does not load, and that neither the package nor one alongside supplies.
std::vector<SymbolVersion> system_versions(const Analysis& analysis, const Binary& binary);

// Whether every system with that glibc, or this one system, defines a version. Unknown families pass.
bool offers(std::span<const LinuxPolicy> policies, const DottedVersion& glibc, const SymbolVersion& version);
bool offers(std::span<const LinuxPolicy> policies, const TargetSystem& system, const SymbolVersion& version);

struct MissingSymbol {
  std::string_view name;
  std::string reason;
};

// The imports that some system with that version of the libc lacks, though their versions do not show it.
std::vector<MissingSymbol> missing_symbols(const Analysis& analysis, const Binary& binary, Libc libc,
                                           const DottedVersion& libc_version);

}  // namespace wheelgate
