#include <algorithm>

#include "analysis/claims.h"
#include "analysis/roles.h"
#include "facts/applicability.h"

namespace wheelgate {
namespace {

// Whether a system that the package claims has glibc and loads this file.
bool meets_glibc(const Context& context, const Binary& binary) {
  const auto loads_it = [&](const Platform& platform) {
    return platform.os == Os::any || (platform.os == Os::gnu_linux && platform.libc != Libc::musl &&
                                      std::ranges::contains(platform.machines, binary.machine));
  };
  const std::vector<PlatformClaim>& platforms = claims_of(context);
  return platforms.empty() || std::ranges::any_of(platforms, loads_it);
}

void executable_stacks(const Context& context, const Member& member, const Binary& binary, Sink& sink) {
  if (binary.format() != BinaryFormat::elf || !is_loadable(binary)) return;
  const bool is_library = binary.kind == BinaryKind::library;
  using enum Machine;
  constexpr std::array executable_by_default{x86_64, i686, arm, s390x, s390, ppc, mips, mipsel, mips64, mips64el};
  const bool is_marked = binary.elf()->stack == ElfDetails::Stack::executable;
  const bool is_implied = binary.elf()->stack == ElfDetails::Stack::unmarked && is_library &&
                          std::ranges::contains(executable_by_default, binary.machine);
  if ((!is_marked && !is_implied) || is_exempt(context, member)) return;
  sink.add({.text = is_marked ? "GNU_STACK RWE" : "no GNU_STACK",
            .mitigation = only_if(!is_library || !meets_glibc(context, binary), Mitigation::loads_today),
            .detail = is_marked ? "it asks for an executable stack"
                                : text("on {} that means an executable stack", binary.machine)});
}

const RegisterFacts executable_stack_facts{
    {.name = "executable-stack",
     .summary = "Why an ELF file gets an executable stack. `harm` is certain for a library that glibc will load, "
                "else possible.",
     .attributes = {"harm"},
     .skip = unless_native,
     .of_binary = executable_stacks},
};

}  // namespace

}  // namespace wheelgate
