#pragma once

// Which systems a package says that it runs on, and which of its binaries that promise covers.

#include <string>
#include <string_view>
#include <vector>

#include "facts/binary_role.h"
#include "facts/fact.h"
#include "loader/systems.h"
#include "model/platform.h"

namespace wheelgate {

// Older versions linger in tags, but current builds of Python do not run on them.
inline constexpr const char* oldest_macos_in_use = "10.13";

struct PlatformClaim : Platform {
  // A conda package takes its floor from __glibc or __osx. Without one, it is held to what conda itself runs on.
  bool is_floor_assumed = false;

  // Where the floor comes from, as the subject of a sentence: "the tag promises".
  std::string_view promiser() const;
};

const std::vector<PlatformClaim>& claims_of(const Context& context);
bool claims_os(const Context& context, Os os);
// Whether it names a platform: not so for a pure wheel, a plain archive or a lone binary.
bool claims_a_platform(const Context& context);

// The claims to run where `binary` does, oldest first. None for what nothing loads, such as an object file or test
// data, nor for a file of some other platform, which is the business of wrong-architecture.
std::vector<const PlatformClaim*> claims_on(const Context& context, const Binary& binary);
// Whether it has such claims, or is loaded in a package that names no platform.
bool is_promised(const Context& context, const Binary& binary);

// The --target systems that this package is meant for. A musllinux wheel is not meant for Ubuntu, and neither is a
// manylinux_2_34 wheel for Ubuntu 20.04 when its manylinux_2_17 twin is among the inputs.
const std::vector<TargetSystem>& targets_of(const Context& context);

// Whether a file that `needer` could load has that name or soname: in the package, or also in those alongside.
bool is_bundled(const Context& context, const Binary& needer, std::string_view library);
bool is_supplied(const Context& context, const Binary& needer, std::string_view library);
// Whether a binary of the package lists this one among its libraries.
bool is_linked(const Context& context, const Member& member, const Binary& binary);
// What libraries are compared by: the machine and the last part of the name, in lower case.
std::string library_key(const Binary& binary, std::string_view name);

}  // namespace wheelgate
