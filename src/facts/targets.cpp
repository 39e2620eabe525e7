#include "analysis/claims.h"
#include "analysis/gpu_code.h"
#include "analysis/installer.h"
#include "facts/fact.h"

namespace wheelgate {
namespace {

bool serves(const Context& context, const TargetSystem& system) {
  if (!claims_of(context).empty()) {
    return std::ranges::any_of(claims_of(context), [&](const Platform& claim) {
      return claim.os == Os::any || fit_of(claim, system) != TagFit::other_system;
    });
  }
  const auto is_for_linux = [](const Member& member) {
    return std::ranges::contains(member.binaries, BinaryFormat::elf, &Binary::format);
  };
  return context.package.format != PackageFormat::sdist && std::ranges::any_of(context.package.members, is_for_linux);
}

void served_targets(const Context& context, Sink& sink) {
  for (const TargetSystem& system : context.table<SystemsTable>().named(context.targets)) {
    if (serves(context, system)) sink.add({.text = system.name});
  }
  for (std::string& gpu : served_gpus(context)) sink.add({.text = std::move(gpu)});
}

const RegisterFacts targets_facts{
    {.name = "target",
     .summary = "Each --target that the package is meant for: a system with its kind of libc, or a GPU for whose "
                "vendor it has code. A pure package is meant for every system.",
     .depth = Depth::file_name,
     .plan = [](const Probe&, const Knowledge&, ScanPlan& plan) { plan.read_gpu_code = true; },
     .of_package = served_targets},
};

}  // namespace

}  // namespace wheelgate
