#pragma once

#include "model/printable.h"

namespace wheelgate {

// A processor, by one name in all formats and tags. `unknown` also stands for a GPU or a microcontroller.
enum class Machine : uint8_t {
  unknown,
  aarch64,
  aarch64_be,
  alpha,
  arm,
  arm64_32,
  armeb,
  hppa,
  i686,
  ia64,
  loongarch32,
  loongarch64,
  m68k,
  mips,
  mips64,
  mips64el,
  mipsel,
  ppc,
  ppc64,
  ppc64le,
  riscv32,
  riscv64,
  s390,
  s390x,
  sh,
  sparc,
  sparc64,
  wasm32,
  x32,
  x86_64
};

// The name is that of the enumerator, and empty for `unknown`.
std::string_view to_string(Machine machine);
Machine parse_machine(std::string_view name);
// As Apple's tools and tags spell it: arm64, i386.
std::string_view apple_name(Machine machine);

}  // namespace wheelgate

template <>
struct fmt::formatter<wheelgate::Machine> : wheelgate::PrintedAsText {};
