#include "model/machine.h"

#include <algorithm>
#include <utility>

namespace wheelgate {
namespace {

constexpr std::string_view machine_names[] = {
    "",       "aarch64", "aarch64_be",  "alpha",       "arm",     "arm64_32", "armeb",  "hppa",
    "i686",   "ia64",    "loongarch32", "loongarch64", "m68k",    "mips",     "mips64", "mips64el",
    "mipsel", "ppc",     "ppc64",       "ppc64le",     "riscv32", "riscv64",  "s390",   "s390x",
    "sh",     "sparc",   "sparc64",     "wasm32",      "x32",     "x86_64"};
static_assert(std::size(machine_names) == std::to_underlying(Machine::x86_64) + 1);

}  // namespace

std::string_view to_string(Machine machine) { return machine_names[std::to_underlying(machine)]; }

Machine parse_machine(std::string_view name) {
  const auto* found = std::ranges::find(machine_names, name);
  return found == std::end(machine_names) ? Machine::unknown : static_cast<Machine>(found - machine_names);
}

std::string_view apple_name(Machine machine) {
  return machine == Machine::aarch64 ? "arm64" : machine == Machine::i686 ? "i386" : to_string(machine);
}

}  // namespace wheelgate
