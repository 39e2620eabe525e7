#pragma once

// What a Linux binary takes from the system, and whether the systems of some age have it.

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "facts/promise.h"
#include "loader/manylinux.h"

namespace wheelgate {

// The C library that the file was linked against; `unstated` if it is static, or brings its own.
Libc libc_of(const Context& context, const Binary& binary);

// The policies for one machine, oldest first.
std::span<const LinuxPolicy> policies_for(const Context& context, Libc libc, const std::string& machine);
// The policy that speaks for a libc version: the next one up where it has none of its own. Null past the newest.
const LinuxPolicy* policy_at(std::span<const LinuxPolicy> policies, std::string_view libc_version);

// "GLIBC" of GLIBC_2.34, and "2.34". The number is empty for a name such as GLIBC_PRIVATE.
std::string_view family_of(std::string_view version);
std::string_view number_of(std::string_view version);

// The versions without which the file does not load, and that neither the package nor one alongside supplies.
std::vector<std::string_view> system_versions(const Context& context, const Binary& binary);

// Whether every system with that glibc, or this one system, defines a version. Unknown families pass.
bool offers(std::span<const LinuxPolicy> policies, std::string_view glibc, std::string_view version);
bool offers(std::span<const LinuxPolicy> policies, const TargetSystem& system, std::string_view version);

struct MissingSymbol {
  std::string_view name;
  std::string reason;
};

// The imports that some system with that version of the libc lacks, though their versions do not show it.
std::vector<MissingSymbol> missing_symbols(const Context& context, const Binary& binary, Libc libc,
                                           std::string_view libc_version);

std::optional<Excuse> unless_linux(const Context& context);

}  // namespace wheelgate
