#pragma once

// What each file is doing in a package, as far as its content, its name and its place tell.

#include "analysis/analysis.h"
#include "model/mitigation.h"

namespace wheelgate {

// A `module` is a Python extension. The first three are binaries.
enum class Role { program, module, library, python, script, metadata, data };

// Why a file is only shipped, and not run where the package is installed. A launcher is copied by installers, and a
// sysroot is linked against.
enum class Exemption { none, test_data, launcher, sysroot };

struct FileInfo {
  Role role = Role::data;
  Exemption exemption = Exemption::none;
};

FileInfo info_of(const Analysis& analysis, const Member& member);
inline Role role_of(const Analysis& analysis, const Member& member) { return info_of(analysis, member).role; }
inline bool is_exempt(const Analysis& analysis, const Member& member) {
  return info_of(analysis, member).exemption != Exemption::none;
}

// Why a fault in the file hurts no user, if that is so. It also holds for a module among the tests, which is not exempt
// because the tests import it.
std::optional<Mitigation> if_not_for_users(const Analysis& analysis, const Member& member);

std::string_view to_string(Role role);
std::string_view to_string(Exemption exemption);

// Whether the file is a program or library for a particular machine.
bool is_native(const Member& member);
// Whether the file holds nothing but a binary's debug information.
bool is_debug_file(const Package& package, const Member& member);
// Whether installers put the member in a folder on PATH.
bool is_command(const Package& package, const Member& member);
// "ELF x86_64", "Mach-O x86_64+aarch64".
std::string describe_binary(const Member& member);

}  // namespace wheelgate
