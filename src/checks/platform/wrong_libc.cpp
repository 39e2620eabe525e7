#include "analysis/bundled.h"
#include "analysis/claims.h"
#include "facts/applicability.h"
#include "loader/linkage.h"
#include "loader/system_abi.h"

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

void wrong_libc(const Context& context, const Member& member, const Binary& binary, Sink& sink) {
  if (binary.format() != BinaryFormat::elf || !is_promised(context, binary)) return;
  const Libc libc = libc_of(context, binary);
  // A static program needs no loader, and runs on either kind of system.
  const bool is_loaded = libc != Libc::unstated || binary.kind == BinaryKind::library;
  const auto is_promised_libc = [&](Libc one) {
    return (libc == one || libc == Libc::unstated) && promise_of(context, binary, one);
  };
  if (is_soft_float(binary) && is_loaded && (is_promised_libc(Libc::glibc) || is_promised_libc(Libc::musl))) {
    return sink.add({.text = "soft-float", .detail = "armv7l systems are hard-float"});
  }
  if (libc == Libc::unstated) return;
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

const RegisterFacts wrong_libc_facts{
    {.name = "wrong-libc",
     .summary = "The C library, glibc or musl, that a file is linked against where the package is for the other, or "
                "`soft-float` for the wrong ARM build of it. A file that has a twin for the other is left out.",
     .attributes = {"harm"},
     .skip = unless_linux,
     .of_binary = wrong_libc},
};

}  // namespace

}  // namespace wheelgate
