// .eh_frame_hdr is a sorted list of each function's start and the place of its unwind record, both counted from the
// list's own address. The record has its length, a link, the start again, and then the function's size.

#include "binary/elf_code.h"

#include <algorithm>
#include <ranges>

namespace wheelgate {
namespace {

// The version, and the encodings of the pointer, the count and the entries, as every linker writes them.
constexpr std::string_view index_header = "\x01\x1b\x03\x3b";

std::optional<FunctionRange> function_at(const ElfFile& elf, uint64_t address) try {
  const ElfSegment* segment = elf.segment(ElfSegment::unwind_index);
  if (segment == nullptr) return std::nullopt;
  const Bytes index = elf.at_address(segment->address, "the unwind index");
  if (!index.starts_with(index_header)) return std::nullopt;
  const Bytes table = index.table(12, index.u32(8), 8, "the unwind index");
  const auto field = [&](uint64_t entry, uint64_t at) {
    return segment->address + table.read<int32_t>(8 * entry + at);
  };
  const auto entries = std::views::iota(uint32_t{0}, index.u32(8));
  const auto after = std::ranges::partition_point(entries, [&](uint64_t entry) { return field(entry, 0) <= address; });
  if (after == entries.begin()) return std::nullopt;
  const uint64_t start = field(*(after - 1), 0);
  const uint64_t size = elf.at_address(field(*(after - 1), 4), "an unwind record").u32(12);
  return address - start < size ? std::optional(FunctionRange{start, start + size}) : std::nullopt;
} catch (const Error&) {
  // The loader does not read these tables, so damage in them does not make the file a damaged one.
  return std::nullopt;
}

}  // namespace

CodeOutline outline_elf_code(const ElfFile& elf, const ElfLoaderTables& tables, Budget& budget) {
  const uint64_t search_cost = 4 * elf.segments.size();
  return {.function_at =
              [&, search_cost](uint64_t address) {
                budget.spend(search_cost);
                return function_at(elf, address);
              },
          .initialisers = tables.relocations.initialisers,
          .has_ifuncs = tables.relocations.has_ifuncs,
          .local_name = [&](uint64_t address) { return elf_function_name(elf, address, budget); },
          .slot_target =
              [&, search_cost](uint64_t slot) {
                budget.spend(search_cost + 4 * tables.dynamic.entries.size());
                return plt_target(elf, tables.dynamic, slot);
              }};
}

}  // namespace wheelgate
