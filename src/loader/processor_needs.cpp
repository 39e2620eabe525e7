#include "loader/processor_needs.h"

#include <algorithm>

#include <ranges>
#include "analysis/claims.h"
#include "analysis/metadata.h"
#include "analysis/test_data.h"
#include "base/effort.h"
#include "knowledge/binaries.h"
#include "loader/linkage.h"
#include "loader/symbols.h"

namespace wheelgate {
namespace {

using Extent = InstructionUse::Extent;

// The level of x86-64 that users are known to have. conda's solver is told through a package that stands for it.
uint64_t baseline_of(const Analysis& analysis) {
  const auto& table = analysis.table<PlatformsTable>();
  const std::optional<VersionRange> range = conda_range(analysis, "_x86_64-microarch-level");
  const uint64_t declared = range ? range->lowest({1}).value_or(DottedVersion{4})[0] : 1;
  const PlatformClaim& claim = oldest_claim(analysis);
  const uint64_t implied = claim.os == Os::macos && claim.floor >= table.macos_with_avx2 ? 3 : 1;
  return std::max({declared, implied, table.x86_64_level});
}

bool python_names_feature(const Analysis& analysis) {
  return std::ranges::any_of(analysis.package.members, [&](const Member& member) {
    return member.python && member.python->names_cpu_feature && !is_test_data(analysis, member);
  });
}

bool checks_processor(const Analysis& analysis, const Binary& binary) {
  const auto& table = analysis.table<BinariesTable>();
  spend(100 * binary.imports.size());
  return binary.decoded.checks_processor || std::ranges::any_of(binary.imports, [&](const Symbol& symbol) {
           return find_match(table.processor_queries, symbol.name) != nullptr ||
                  (binary.machine == Machine::aarch64 &&
                   find_match(table.arm_processor_queries, symbol.name) != nullptr);
         });
}

// Whether another file may decide when these instructions run. Every DLL from MSVC asks the processor for its runtime.
bool is_chosen_elsewhere(const Analysis& analysis, const Binary& binary, Extent extent) {
  const auto checks = [&](const Linked& other) { return checks_processor(analysis, *other.binary); };
  if (extent == Extent::start_up) return false;
  if (extent == Extent::whole_file)
    return binary.pe() == nullptr && std::ranges::any_of(dependents_of(analysis, binary), checks);
  return checks_processor(analysis, binary) || std::ranges::any_of(dependents_of(analysis, binary), checks) ||
         std::ranges::any_of(linked_by(analysis, binary), checks);
}

std::optional<Mitigation> why_not_loaded(const Analysis& analysis, const Binary& binary) {
  const LoadGraph& graph = load_graph(analysis);
  const std::vector<Object>& objects = graph.installation->objects();
  spend(objects.size());
  const auto object = std::ranges::find(objects, &binary, &Object::binary);
  const int walk = object == objects.end() ? -1 : graph.first_walk[object - objects.begin()];
  return walk < 0 ? Mitigation::not_loaded : graph.walks[walk].purpose.mitigation;
}

}  // namespace

std::optional<ProcessorNeed> processor_need(const Analysis& analysis, const Member& member, const Binary& binary) {
  const uint64_t noted = binary.elf() != nullptr && binary.machine == Machine::x86_64 ? binary.elf()->x86_64_level : 1;
  if (noted <= 1 && binary.decoded.uses.empty()) return std::nullopt;
  if (find_match(analysis.table<BinariesTable>().cpu_variants, member.path) != nullptr) return std::nullopt;
  const uint64_t baseline = analysis.shared<baseline_of>();
  if (noted > baseline) return ProcessorNeed{text("x86-64-v{}", noted)};
  const bool may_be_checked = analysis.shared<python_names_feature>();
  for (const InstructionUse& use : std::views::reverse(binary.decoded.uses)) {
    const bool is_sve = use.set == InstructionSet::sve;
    const uint64_t level = use.set == InstructionSet::avx ? 3 : 4;
    if (is_sve ? analysis.table<PlatformsTable>().has_sve : level <= baseline) continue;
    if (is_chosen_elsewhere(analysis, binary, use.extent)) continue;
    const bool is_common = use.set == InstructionSet::avx;
    if (may_be_checked && is_common) continue;
    // A kernel that is named after its instructions is written to be chosen, or left unused.
    const bool is_kernel = use.extent == Extent::some_functions &&
                           find_match(analysis.table<BinariesTable>().cpu_variants, use.function) != nullptr;
    return ProcessorNeed{is_sve ? "sve" : text("x86-64-v{}", level),
                         first_of({only_if(is_common, Mitigation::old_processors), why_not_loaded(analysis, binary),
                                   only_if(may_be_checked, Mitigation::python_may_check),
                                   only_if(is_kernel, Mitigation::special_hardware)}),
                         &use};
  }
  return std::nullopt;
}

}  // namespace wheelgate
