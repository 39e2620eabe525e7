#include "analysis/bundled.h"
#include "analysis/claims.h"
#include "facts/applicability.h"
#include "loader/linkage.h"

namespace wheelgate {
namespace {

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
      if (binary.format() != BinaryFormat::elf || !is_promised(context, binary)) continue;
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
    if (claim->libc == other) return text("{} is for {}", claim->tag, other);
  }
  for (const TargetSystem& system : targets_of(context)) {
    if (system.libc == other) return text("{} has {}", system.title, system.libc);
  }
  return std::nullopt;
}

// Every ARM system that a tag covers passes floats in registers, and its loader refuses a file that does not.
bool is_soft_float(const Binary& binary) {
  constexpr uint32_t ef_arm_abi_float_soft = 0x200;
  return binary.machine == Machine::arm && (binary.elf()->flags & ef_arm_abi_float_soft) != 0;
}

void wrong_libc(const Context& context, const Member& member, const Binary& binary, Sink& sink) {
  if (binary.format() != BinaryFormat::elf || !is_promised(context, binary)) return;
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
  sink.add({.text = std::string(to_string(libc)),
            .mitigation = only_if(!is_serious, Mitigation::other_system),
            .detail = *promise});
}

const RegisterFacts registration{
    {.name = "wrong-libc",
     .summary = "The C library, glibc or musl, that a file is linked against where the other is promised, or "
                "`soft-float` for the wrong ARM build of it. A file that has a twin for the other is left out.",
     .attributes = {"harm"},
     .skip = unless_linux,
     .of_binary = wrong_libc},
};

}  // namespace

}  // namespace wheelgate
