// Whether the systems named by --target install a package at all.

#include "analysis/claims.h"
#include "analysis/installer.h"
#include "analysis/interpreters.h"
#include "facts/fact.h"

namespace wheelgate {
namespace {

// Any other Python comes with a pip of its own.
bool is_for_stock_python(const Context& context, const TargetSystem& system) {
  return std::ranges::any_of(interpreters_of(context), [&](const Interpreter& python) {
    return python.implementation == "cp" && !python.is_free_threaded() && python.version() == system.python;
  });
}

std::vector<Value> refusals(const Context& context) {
  std::vector<Value> values;
  for (const TargetSystem& system : targets_of(context)) {
    TagFit best = TagFit::other_system;
    for (const PlatformClaim& claim : claims_of(context)) best = std::max(best, fit_of(claim, system));

    const auto oldest = std::ranges::find(claims_of(context), system.libc, &PlatformClaim::libc);
    if (best == TagFit::taken || oldest == claims_of(context).end() || oldest->is_floor_assumed) continue;
    if (best <= TagFit::too_new) {
      values.push_back({.text = system.name,
                        .attributes = {{"cause", "libc"}, {"libc", text("{} {}", system.libc, system.libc_version)}},
                        .detail = text("has {} {}, but {} asks for {}", system.libc, system.libc_version,
                                       oldest->is_conda ? "__glibc" : oldest->tag, oldest->floor)});
    } else if (is_for_stock_python(context, system)) {
      values.push_back({.text = system.name,
                        .attributes = {{"cause", "pip"}},
                        .detail = text("its pip {} does not know {}", system.pip, oldest->tag),
                        .notes = {"that pip knows: " + join(system.pip_tags, ", ")}});
    }
  }
  return values;
}

void uninstallable(const Context& context, Sink& sink) {
  for (Value& value : refusals(context)) sink.add(std::move(value));
}

// A target that neither this package nor any wheel among the inputs is built for, so that nothing was held to it.
std::optional<TargetSystem> unserved_target(const Context& context) {
  std::vector<Platform> platforms(claims_of(context).begin(), claims_of(context).end());
  for (const std::string& input : context.inputs) {
    if (const std::optional<WheelName> wheel = parse_wheel_name(input)) {
      platforms.append_range(parse_platforms(wheel->platforms));
    }
  }
  for (const TargetSystem& system : context.table<SystemsTable>().named(context.targets)) {
    if (std::ranges::none_of(
            platforms, [&](const Platform& platform) { return fit_of(platform, system) != TagFit::other_system; }))
      return system;
  }
  return std::nullopt;
}

std::optional<SkipReason> unless_targeted(const Context& context) {
  if (context.targets.empty() || context.table<SystemsTable>().named(context.targets).empty()) {
    return not_applicable("no --target names a system");
  }
  if (!claims_a_platform(context)) return not_applicable("it names no platform");
  const std::optional<TargetSystem> unserved = unserved_target(context);
  if (unserved && claims_os(context, Os::gnu_linux) && refusals(context).empty()) {
    return skipped(text("needs a package for {}, for --target {}", unserved->libc, unserved->name));
  }
  if (targets_of(context).empty()) return not_applicable("it is for other systems than --target names");
  return std::nullopt;
}

const RegisterFacts uninstallable_on_target_facts{
    {.name = "uninstallable-on-target",
     .summary = "Each --target system that has the package's kind of libc and still refuses it. `cause` is libc, or "
                "pip if the stock Python's pip does not know the tag.",
     .attributes = {"cause", "libc"},
     .depth = Depth::metadata,
     .skip = unless_targeted,
     .of_package = uninstallable},
};

}  // namespace

}  // namespace wheelgate
