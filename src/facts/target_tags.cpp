// Whether the systems named by --target install a package at all.

#include <algorithm>

#include "base/text.h"
#include "facts/interpreters.h"
#include "facts/promise.h"

namespace wheelgate {
namespace {

// Any other Python comes with a pip of its own.
bool is_for_stock_python(const Context& context, const TargetSystem& system) {
  return std::ranges::any_of(interpreters_of(context), [&](const Interpreter& python) {
    return python.implementation == "cp" && !python.is_free_threaded() && python.version() == system.python;
  });
}

void uninstallable(const Context& context, Sink& sink) {
  for (const TargetSystem& system : targets_of(context)) {
    TagFit best = TagFit::refused;
    for (const PlatformClaim& claim : claims_of(context)) best = std::max(best, fit_of(claim, system));
    const Libc libc = system.libc == "musl" ? Libc::musl : Libc::glibc;
    const auto oldest = std::ranges::find(claims_of(context), libc, &PlatformClaim::libc);
    if (best == TagFit::taken || oldest == claims_of(context).end() || oldest->is_floor_assumed) continue;
    if (best == TagFit::refused) {
      sink.add({.text = system.name,
                .attributes = {{"cause", "libc"}},
                .detail = text("has {} {}, and {} asks for {}", system.libc, system.libc_version,
                               oldest->is_conda ? "__glibc" : oldest->tag, oldest->floor)});
    } else if (is_for_stock_python(context, system)) {
      sink.add({.text = system.name,
                .attributes = {{"cause", "pip"}},
                .detail = text("its pip {} does not know {}", system.pip, oldest->tag),
                .notes = {"it knows: " + join(system.pip_tags, ", ")}});
    }
  }
}

std::optional<Excuse> unless_targeted(const Context& context) {
  if (context.targets.empty() || target_systems(context.table("systems"), context.targets).empty()) {
    return not_applicable("no --target names a system");
  }
  if (!claims_a_platform(context)) return not_applicable("it names no platform");
  if (targets_of(context).empty()) return not_applicable("it is for other systems than --target names");
  return std::nullopt;
}

const RegisterFacts registration{
    {.name = "uninstallable-on-target",
     .summary = "Each --target system that has the package's kind of libc and still refuses it. `cause` is libc, or "
                "pip if the stock Python's pip does not know the tag.",
     .attributes = {"cause"},
     .excuse = unless_targeted,
     .of_package = uninstallable},
};

}  // namespace
}  // namespace wheelgate
