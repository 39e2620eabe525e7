#include <utility>

#include "analysis/claims.h"
#include "analysis/metadata.h"
#include "facts/fact.h"
#include "knowledge/binaries.h"
#include "model/tag.h"

namespace wheelgate {
namespace {

// The level that conda's solver is told about, through the package that stands for it.
uint64_t declared_level(const Context& context) {
  const std::optional<VersionRange> range = conda_range(context, "_x86_64-microarch-level");
  return range ? range->lowest({1}).value_or(DottedVersion{4})[0] : 1;
}

void cpu_level(const Context& context, const Member& member, const Binary& binary, Sink& sink) {
  const int level = binary.elf() == nullptr ? 1 : binary.elf()->x86_64_level;
  if (level <= 1 || !is_promised(context, binary) || std::cmp_less_equal(level, context.shared<declared_level>()))
    return;
  if (find_match(context.table<BinariesTable>().cpu_variants, member.path) != nullptr) return;
  const std::string_view instructions = level == 2 ? "SSE4.2" : (level == 3 ? "AVX2" : "AVX-512");
  sink.add({.text = text("x86-64-v{}", level), .detail = text("refused on a processor without {}", instructions)});
}

std::optional<SkipReason> unless_baseline_x86_64(const Context& context) {
  const std::optional<WheelName> name = parse_wheel_name(context.package.file);
  if (name && !name->variant.empty()) return not_applicable("a wheel variant states its own processor");
  const auto promises = [](const PlatformClaim& claim) {
    return claim.libc != Libc::unstated && claim.machines == std::vector{Machine::x86_64};
  };
  if (std::ranges::any_of(claims_of(context), promises)) return std::nullopt;
  return not_applicable("it promises nothing about x86-64 Linux");
}

const RegisterFacts registration{
    {.name = "cpu-level-too-high",
     .summary = "The x86-64 level that a file says it needs, where the package promises every x86-64 processor.",
     .skip = unless_baseline_x86_64,
     .of_binary = cpu_level},
};

}  // namespace

}  // namespace wheelgate
