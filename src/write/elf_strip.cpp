// Removes the sections that only debuggers and linkers read. All that is loaded keeps its offset.

#include "write/editors.h"
#include "write/elf_headers.h"

namespace wheelgate {
namespace {

bool is_relocations(uint64_t type) { return type == 4 || type == 9; }

bool is_dispensable(const ElfSection& section) {
  const std::string_view name = section.name;
  return !section.is_loaded && (section.type == ElfSection::symbols || is_relocations(section.type) ||
                                name == ".strtab" || name == ".gdb_index" || name.starts_with(".debug") ||
                                name.starts_with(".zdebug") || name.starts_with(".stab"));
}

// Each symbol has the number of its section.
void renumber_symbols(Patch& file, const ElfHeaders& headers, const SectionHeader& symbols,
                      std::span<const uint64_t> numbers) {
  const ElfFile& elf = headers.elf;
  std::string table(headers.contents_of(symbols));
  for (uint64_t at = elf.is_64() ? 6 : 14; at + 2 <= table.size(); at += elf.symbol_size()) {
    const uint16_t old = Bytes(table, headers.order).u16(at);
    if (old < numbers.size() && numbers[old] != 0) set_number(table, at, numbers[old], 2, headers.order);
  }
  if (!table.empty()) file.put(symbols.offset, std::move(table));
}

}  // namespace

void strip_elf(Patch& file) {
  ElfHeaders headers(file.original());
  const ElfFile& elf = headers.elf;
  if (headers.sections.empty()) return;
  headers.open_end(file);
  uint64_t loaded_end = headers.segments_offset() + headers.segments.size() * headers.segment_entry_size();
  for (const ElfSegment& segment : elf.segments) {
    if (segment.type == ElfSegment::load && segment.size > 0)
      loaded_end = std::max(loaded_end, segment.offset + segment.size);
  }
  for (const ElfSection& section : elf.sections) {
    if (section.is_loaded && section.size > 0) loaded_end = std::max(loaded_end, section.offset + section.size);
  }
  file.resize(loaded_end);

  std::vector<SectionHeader> kept;
  std::vector<uint64_t> numbers(headers.sections.size());
  for (size_t index = 0; index < numbers.size(); ++index) {
    SectionHeader section = headers.sections[index];
    const uint64_t end = section.offset + section.stored_size();
    if (index != 0 && index != headers.names_index && is_dispensable(elf.sections[index])) {
      // A segment that an earlier edit added lies behind it. Zeros take next to no room in the wheel.
      const auto maps_it = [&](const ElfSegment& segment) {
        return segment.offset < end && section.offset < segment.offset + segment.size;
      };
      if (end <= loaded_end && std::ranges::none_of(elf.segments, maps_it))
        file.zero(section.offset, section.stored_size());
      continue;
    }
    if (!section.is_loaded() && end > loaded_end)
      section.offset = file.append(std::string(headers.contents_of(section)), 16);
    numbers[index] = kept.size();
    kept.push_back(section);
  }
  const auto renumbered = [&](uint64_t index) { return index < numbers.size() ? numbers[index] : 0; };
  constexpr uint64_t info_is_section = 0x40;
  for (SectionHeader& section : kept) {
    section.link = renumbered(section.link);
    if (is_relocations(section.type) || (section.flags & info_is_section) != 0) section.info = renumbered(section.info);
    if (section.type == ElfSection::dynamic_symbols) renumber_symbols(file, headers, section, numbers);
  }
  headers.names_index = numbers[headers.names_index];
  headers.sections = std::move(kept);
  headers.append_sections(file);
}

}  // namespace wheelgate
