#include "analysis/claims.h"
#include "facts/applicability.h"
#include "loader/system_abi.h"

namespace wheelgate {
namespace {

bool meets_old_glibc(const Context& context, const Binary& binary) {
  const auto is_old = [](const DottedVersion& version) { return version < DottedVersion{2, 35}; };

  return std::ranges::any_of(
             claims_on(context, binary),
             [&](const PlatformClaim* claim) { return claim->libc == Libc::glibc && is_old(claim->floor); }) ||
         std::ranges::any_of(targets_of(context), [&](const TargetSystem& system) {
           return system.libc == Libc::glibc && is_old(system.libc_version);
         });
}

void page_alignment(const Context& context, const Member& /*member*/, const Binary& binary, Sink& sink) {
  if (binary.format() != BinaryFormat::elf || !is_promised(context, binary)) return;
  if (std::optional<std::string> fault = misalignment(context, binary, meets_old_glibc(context, binary)))
    sink.add({.text = "misaligned-segment", .detail = std::move(*fault)});
}

const RegisterFacts page_alignment_facts{
    {.name = "page-alignment",
     .summary = "A file with a segment that cannot be loaded at the largest page size in use on its machine.",
     .skip =
         [](const Context& context) { return claims_os(context, Os::android) ? std::nullopt : unless_linux(context); },
     .of_binary = page_alignment},
};

}  // namespace

}  // namespace wheelgate
