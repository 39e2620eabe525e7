#pragma once

// Which systems a package says that it runs on, and which of its binaries that promise covers.

#include "analysis/analysis.h"
#include "knowledge/linux.h"

namespace wheelgate {

struct PlatformClaim : Platform {
  // A conda package takes its floor from __glibc or __osx. Without one, it is held to what conda itself runs on.
  bool is_floor_assumed = false;

  // Where the floor comes from, as the subject of a sentence: "the tag promises".
  std::string_view floor_source() const;
};

// Those with no floor come first, and then the oldest.
const std::vector<PlatformClaim>& claims_of(const Analysis& analysis);
// The oldest with a floor, or else the first. For a package that claims nothing it is Os::other.
const PlatformClaim& oldest_claim(const Analysis& analysis);
bool claims_os(const Analysis& analysis, Os os);
// Whether it names a platform: not so for a pure wheel, a plain archive or a lone binary.
bool claims_a_platform(const Analysis& analysis);

// The claims to run where `binary` does, oldest first. None for what nothing loads, such as an object file or test
// data, nor for a file of some other platform, which is the business of wrong-architecture.
std::vector<const PlatformClaim*> claims_on(const Analysis& analysis, const Binary& binary);
// Whether it has such claims, or is loaded in a package that names no platform.
bool is_promised(const Analysis& analysis, const Binary& binary);

// The --target systems that this package is meant for. A musllinux wheel is not meant for Ubuntu, and neither is a
// manylinux_2_34 wheel for Ubuntu 20.04 when its manylinux_2_17 twin is among the inputs.
const std::vector<TargetSystem>& targets_of(const Analysis& analysis);

}  // namespace wheelgate
