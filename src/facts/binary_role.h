#pragma once

// What a binary is doing in a package, as far as its name, place and exports tell.

#include <string>
#include <vector>

#include "facts/fact.h"
#include "model/module_file.h"

namespace wheelgate {

// A `module` is a Python extension. The last three are carried along, and not run where the package is installed.
enum class BinaryRole { module, library, program, sample, launcher, sysroot };

BinaryRole role_of(const Context& context, const Member& member);
inline bool is_carried(BinaryRole role) { return role >= BinaryRole::sample; }

// Why a fault in the file hurts nobody, if it is only carried along.
std::optional<Mitigation> if_carried(const Context& context, const Member& member);

// Whether the file is a program or library for a particular machine.
bool is_native(const Member& member);

// "ELF x86_64", "Mach-O x86_64+aarch64".
std::string describe_binary(const Member& member);

std::optional<Excuse> unless_native(const Context& context);

}  // namespace wheelgate
