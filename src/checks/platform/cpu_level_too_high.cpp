#include "analysis/claims.h"
#include "analysis/demangling.h"
#include "facts/fact.h"
#include "loader/processor_needs.h"
#include "model/tag.h"

namespace wheelgate {
namespace {

std::string describe(const Context& context, const InstructionUse& use) {
  const std::string_view set = std::array{"AVX or AVX2", "AVX-512", "SVE"}[static_cast<size_t>(use.set)];
  const std::string_view extent =
      std::array{"it uses {} without asking whether the processor has it", "all of it is compiled for {}",
                 "it uses {} as soon as it is loaded"}[static_cast<size_t>(use.extent)];
  const std::string name = demangle_or_keep(use.function, demangling_budget(context));
  return text("{}: `{}` in {}{}", replace_all(extent, "{}", set), use.instruction,
              name.starts_with("0x") ? "the function at " : "", name.substr(0, name.find('(', 1)));
}

void cpu_level(const Context& context, const Member& member, const Binary& binary, Sink& sink) {
  if (!is_promised(context, binary)) return;
  const std::optional<ProcessorNeed> need = processor_need(context, member, binary);
  if (!need) return;
  sink.add({.text = need->level,
            .mitigation = need->mitigation,
            .detail = need->use != nullptr ? describe(context, *need->use)
                                           : "its ELF note says so, and glibc refuses it on an older processor"});
}

std::optional<SkipReason> unless_processor_is_promised(const Context& context) {
  const std::optional<WheelName> name = parse_wheel_name(context.package.file);
  if (name && !name->variant.empty()) return not_applicable("a wheel variant states its own processor");
  const auto promises = [](const PlatformClaim& claim) {
    const auto has = [&](Machine machine) { return std::ranges::contains(claim.machines, machine); };
    return (claim.os != Os::gnu_linux || claim.libc != Libc::unstated) &&
           (has(Machine::x86_64) || has(Machine::aarch64));
  };
  if (std::ranges::any_of(claims_of(context), promises)) return std::nullopt;
  return not_applicable("it is not a portable package for x86-64 or aarch64");
}

const RegisterFacts cpu_level_too_high_facts{
    {.name = "cpu-level-too-high",
     .summary =
         "The level of x86-64, or `sve`, that a file needs by its note or its code, where the package is also for "
         "processors without it.",
     .attributes = {"harm"},
     .plan = [](const Probe&, const Knowledge&, ScanPlan& plan) { plan.decode_code = true; },
     .skip = unless_processor_is_promised,
     .of_binary = cpu_level},
};

}  // namespace

}  // namespace wheelgate
