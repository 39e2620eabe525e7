#include "analysis/claims.h"
#include "facts/applicability.h"
#include "knowledge/binaries.h"

namespace wheelgate {
namespace {

uint64_t page_size(const Context& context, const Binary& binary) {
  const auto& table = context.table<PlatformsTable>();
  if (claims_os(context, Os::android)) return binary.bits == 64 ? table.android_page_size : table.page_size;
  return table.page_sizes.contains(binary.machine) ? table.page_sizes.at(binary.machine) : table.page_size;
}

bool is_congruent(const LoadSegment& segment, uint64_t modulus) {
  return modulus == 0 || (segment.address - segment.offset) % modulus == 0;
}

// Before 2.35, glibc holds a library to the alignment that it states, whatever the addresses.
bool meets_old_glibc(const Context& context, const Binary& binary) {
  const auto is_old = [](const DottedVersion& version) { return version < DottedVersion{2, 35}; };
  if (binary.kind != BinaryKind::library) return false;
  return std::ranges::any_of(
             claims_on(context, binary),
             [&](const PlatformClaim* claim) { return claim->libc == Libc::glibc && is_old(claim->floor); }) ||
         std::ranges::any_of(targets_of(context), [&](const TargetSystem& system) {
           return system.libc == Libc::glibc && is_old(system.libc_version);
         });
}

void page_alignment(const Context& context, const Member& /*member*/, const Binary& binary, Sink& sink) {
  if (binary.format() != BinaryFormat::elf || !is_promised(context, binary)) return;
  const uint64_t page = page_size(context, binary);
  const bool is_strict = meets_old_glibc(context, binary);
  for (const LoadSegment& segment : binary.elf()->segments) {
    std::string fault;
    if (!is_congruent(segment, page)) {
      fault = text("cannot be mapped where pages are {} KiB", page / 1024);
    } else if (is_strict && segment.alignment % page != 0) {
      fault = text("is aligned to {:#x}, which glibc before 2.35 refuses where pages are {} KiB", segment.alignment,
                   page / 1024);
    } else if (is_strict && !is_congruent(segment, segment.alignment)) {
      fault = text("breaks its own alignment of {:#x}, which glibc before 2.35 refuses", segment.alignment);
    } else {
      continue;
    }
    return sink.add({.text = "misaligned-segment",
                     .detail = text("offset {:#x} at address {:#x} {}", segment.offset, segment.address, fault)});
  }
}

const RegisterFacts registration{
    {.name = "page-alignment",
     .summary = "A file with a segment that cannot be loaded at the largest page size in use on its machine.",
     .skip =
         [](const Context& context) { return claims_os(context, Os::android) ? std::nullopt : unless_linux(context); },
     .of_binary = page_alignment},
};

}  // namespace

}  // namespace wheelgate
