// What keeps an ELF file from loading before any symbol is looked up: the libc, the processor and the page size.

#include <algorithm>
#include <set>

#include "base/text.h"
#include "facts/declarations.h"
#include "facts/extension.h"
#include "facts/system_abi.h"
#include "model/tag.h"

namespace wheelgate {
namespace {

std::string_view name_of(Libc libc) { return libc == Libc::musl ? "musl" : "glibc"; }

// "addon" of addon.glibc.node, and of addon-musl.node.
std::string variant_name(const Member& member) {
  std::string name = lower(base_name(member.path));
  name = name.substr(0, name.find('.'));
  for (const std::string_view word : {"musl", "glibc", "gnu", "-", "_"}) name = replace_all(name, word, "");
  return name;
}

struct Builds {
  std::set<Libc> libcs;
  std::set<std::pair<Libc, std::string>> names;
};

Builds builds_of(const Context& context) {
  Builds builds;
  for (const Member& member : context.package.members) {
    for (const Binary& binary : member.binaries) {
      if (binary.format != BinaryFormat::elf || !is_promised(context, binary)) continue;
      const Libc libc = libc_of(context, binary);
      builds.libcs.insert(libc);
      builds.names.emplace(libc, variant_name(member));
    }
  }
  return builds;
}

// Who is promised that libc, as a phrase.
std::optional<std::string> promise_of(const Context& context, const Binary& binary, Libc other) {
  for (const PlatformClaim* claim : claims_on(context, binary)) {
    if (claim->libc == other) return text("{} is for {}", claim->tag, name_of(other));
  }
  for (const TargetSystem& system : targets_of(context)) {
    if (system.libc == name_of(other)) return text("{} has {}", system.title, system.libc);
  }
  return std::nullopt;
}

// Every ARM system that a tag covers passes floats in registers, and its loader refuses a file that does not.
bool is_soft_float(const Binary& binary) {
  constexpr uint32_t ef_arm_abi_float_soft = 0x200;
  return binary.machine == "arm" && (binary.elf.flags & ef_arm_abi_float_soft) != 0;
}

void wrong_libc(const Context& context, const Member& member, const Binary& binary, Sink& sink) {
  if (binary.format != BinaryFormat::elf || !is_promised(context, binary)) return;
  const Libc libc = libc_of(context, binary);
  if (libc == Libc::unstated) return;
  if (is_soft_float(binary) && promise_of(context, binary, libc)) {
    return sink.add({.text = "soft-float", .detail = "armv7l systems are hard-float"});
  }
  const Libc other = libc == Libc::musl ? Libc::glibc : Libc::musl;
  const std::optional<std::string> promise = promise_of(context, binary, other);
  if (!promise) return;
  const Builds& builds = context.shared<builds_of>();
  if (builds.names.contains({other, variant_name(member)})) return;
  const bool is_serious = !builds.libcs.contains(other) || is_loaded_by_import(context, binary);
  sink.add({.text = std::string(name_of(libc)),
            .mitigation = only_if(!is_serious, Mitigation::other_system),
            .detail = *promise});
}

// The level that conda's solver is told about, through the package that stands for it.
int declared_level(const Context& context) {
  int level = 1;
  for (const MatchSpec& spec : conda_depends(context.package)) {
    if (spec.name != "_x86_64-microarch-level") continue;
    while (level < 4 && !spec.admits(std::to_string(level))) ++level;
  }
  return level;
}

// One of several builds, among which the package or the loader chooses.
bool is_cpu_variant(std::string_view path) {
  static const Pattern variant(R"(re:(?i)glibc-hwcaps/|x86.64.v[234]|avx|sse4|haswell|skylake|icelake|znver)");
  return variant.matches(path);
}

void cpu_level(const Context& context, const Member& member, const Binary& binary, Sink& sink) {
  const int level = binary.elf.x86_64_level;
  if (level <= 1 || !is_promised(context, binary) || level <= context.shared<declared_level>()) return;
  if (is_cpu_variant(member.path)) return;
  const std::string_view instructions = level == 2 ? "SSE4.2" : (level == 3 ? "AVX2" : "AVX-512");
  sink.add({.text = text("x86-64-v{}", level), .detail = text("refused on a processor without {}", instructions)});
}

std::optional<Excuse> unless_baseline_x86_64(const Context& context) {
  const std::optional<WheelName> name = parse_wheel_name(context.package.file);
  if (name && !name->variant.empty()) return not_applicable("a wheel variant states its own processor");
  const auto promises = [](const PlatformClaim& claim) {
    return claim.libc != Libc::unstated && claim.machines == std::vector<std::string>{"x86_64"};
  };
  if (std::ranges::any_of(claims_of(context), promises)) return std::nullopt;
  return not_applicable("it promises nothing about x86-64 Linux");
}

// The largest page that mainstream kernels use.
uint64_t page_size(const Binary& binary, bool is_android) {
  constexpr uint64_t kib = 1024;
  if (is_android) return (binary.bits == 64 ? 16 : 4) * kib;
  if (binary.machine == "aarch64" || binary.machine.starts_with("ppc64")) return 64 * kib;
  return (binary.machine == "loongarch64" ? 16 : 4) * kib;
}

bool is_congruent(const LoadSegment& segment, uint64_t modulus) {
  return modulus == 0 || (segment.address - segment.offset) % modulus == 0;
}

// Before 2.35, glibc holds a library to the alignment that it states, whatever the addresses.
bool meets_old_glibc(const Context& context, const Binary& binary) {
  const auto is_old = [](std::string_view version) { return is_newer("2.35", version); };
  if (binary.kind != BinaryKind::library) return false;
  return std::ranges::any_of(
             claims_on(context, binary),
             [&](const PlatformClaim* claim) { return claim->libc == Libc::glibc && is_old(claim->floor); }) ||
         std::ranges::any_of(targets_of(context), [&](const TargetSystem& system) {
           return system.libc == "glibc" && is_old(system.libc_version);
         });
}

void page_alignment(const Context& context, const Member& /*member*/, const Binary& binary, Sink& sink) {
  if (binary.format != BinaryFormat::elf || !is_promised(context, binary)) return;
  const uint64_t page = page_size(binary, claims_os(context, Os::android));
  const bool is_strict = meets_old_glibc(context, binary);
  for (const LoadSegment& segment : binary.elf.segments) {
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
    {.name = "wrong-libc",
     .summary = "The C library, glibc or musl, that a file is linked against where the other is promised, or "
                "`soft-float` for the wrong ARM build of it. A file that has a twin for the other is left out.",
     .attributes = {"harm"},
     .excuse = unless_linux,
     .of_binary = wrong_libc},
    {.name = "cpu-level-too-high",
     .summary = "The x86-64 level that a file says it needs, where the package promises every x86-64 processor.",
     .excuse = unless_baseline_x86_64,
     .of_binary = cpu_level},
    {.name = "page-alignment",
     .summary = "A file with a segment that cannot be loaded at the largest page size in use on its machine.",
     .excuse =
         [](const Context& context) { return claims_os(context, Os::android) ? std::nullopt : unless_linux(context); },
     .of_binary = page_alignment},
};

}  // namespace
}  // namespace wheelgate
