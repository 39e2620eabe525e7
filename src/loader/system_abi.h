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

// Whether a library that the package links defines a name of the C library's, as a compatibility shim does.
bool is_defined_by_package(const Analysis& analysis, std::string_view name);

// The imports that only some builds of a claimed Python export.
std::vector<MissingSymbol> python_build_symbols(const Analysis& analysis, const Binary& binary);

// Every Arm system that a tag covers passes floats in registers, and its loader refuses a file that does not.
bool is_soft_float(const Binary& binary);

// What keeps a segment from being mapped at the largest page size in use, as a sentence about it. Before 2.35, glibc
// also holds a library to the alignment that it states.
std::optional<std::string> misalignment(const Analysis& analysis, const Binary& binary, bool meets_old_glibc);

// The imports that some system with that version of the libc lacks, though their versions do not show it.
std::vector<MissingSymbol> missing_symbols(const Analysis& analysis, const Binary& binary, Libc libc,
                                           const DottedVersion& libc_version);

}  // namespace wheelgate
