// LC_FUNCTION_STARTS lists each function as its distance from the one before. The unwind table would not do, because
// it merges neighbours that unwind alike.

#include <algorithm>

#include "binary/byte_cursor.h"
#include "binary/macho_file.h"

namespace wheelgate {
namespace {

std::vector<uint64_t> function_starts(const MachOFile& macho, Budget& budget) {
  budget.spend(8 * macho.function_starts.size());
  std::vector<uint64_t> starts;
  uint64_t address = macho.base;
  for (ByteCursor cursor(macho.function_starts); !cursor.at_end();) {
    const uint64_t distance = cursor.number();
    if (distance == 0 || distance > UINT32_MAX) break;
    starts.push_back(address += distance);
  }
  return starts;
}

// One type of section lists them as distances from the header, and an older one as pointers.
std::vector<uint64_t> initialisers(const MachOFile& macho, Budget& budget) {
  enum : uint32_t { pointers = 0x9, distances = 0x16 };
  // With chained fixups, the high bits of a pointer lead to the next one.
  constexpr uint64_t target_bits = (uint64_t{1} << 36) - 1;
  std::vector<uint64_t> found;
  if (macho.entry_offset) found.push_back(macho.base + *macho.entry_offset);
  for (const MachOSection& section : macho.sections) {
    const uint32_t type = section.flags & 0xff;
    if ((type != pointers && type != distances) || section.offset == 0 || section.size == 0) continue;
    const Bytes table = macho.bytes.slice(section.offset, section.size);
    const uint64_t width = type == pointers ? 8 : 4;
    budget.spend(2 * entry_cost * (table.size() / width));
    for (uint64_t at = 0; table.holds(at, width); at += width)
      found.push_back(type == pointers ? table.u64(at) & target_bits : macho.base + table.u32(at));
  }
  return found;
}

std::string function_name(const MachOFile& macho, uint64_t address) {
  constexpr uint8_t in_section = 0xe;
  for (uint64_t at = 0; macho.symbols && at < macho.symbols->size(); at += macho.symbol_size()) {
    const Bytes entry = macho.symbols->from(at);
    if (macho.word(entry, 8) != address || (entry.u8(4) & 0xee) != in_section) continue;
    const std::string_view name = macho.strings.c_string(entry.u32(0));
    return std::string(name.substr(name.starts_with('_') ? 1 : 0));
  }
  return "";
}

}  // namespace

CodeOutline outline_macho_code(const MachOFile& macho, Budget& budget) {
  const auto text = std::ranges::find(macho.sections, "__text", &MachOSection::name);
  const uint64_t end = text == macho.sections.end() ? 0 : text->address + text->size;
  return {
      .function_at = [starts = function_starts(macho, budget), end](uint64_t address) -> std::optional<FunctionRange> {
        const auto after = std::ranges::upper_bound(starts, address);
        if (after == starts.begin() || address >= end) return std::nullopt;
        return FunctionRange{*std::prev(after), after == starts.end() ? end : *after};
      },
      .initialisers = initialisers(macho, budget),
      .local_name = [&macho](uint64_t address) { return function_name(macho, address); }};
}

}  // namespace wheelgate
