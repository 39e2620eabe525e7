#include "binary/elf_file.h"

#include <algorithm>

#include "base/text.h"
#include "binary/names.h"

namespace wheelgate {
namespace {

// In the header, this stands for a number too large for 16 bits, which section 0 then holds.
constexpr uint64_t escape = 0xffff;
constexpr uint64_t elf_page_size = 4096;

ElfSegment read_segment(const ElfFile& elf, Bytes entry) {
  const uint64_t w = elf.word_size;
  const uint32_t flags = entry.u32(elf.is_64() ? 4 : 24);
  return {.type = entry.u32(0),
          .is_executable = (flags & 1) != 0,
          .is_writable = (flags & 2) != 0,
          .offset = elf.word(entry, w),
          .address = elf.word(entry, 2 * w),
          .size = elf.word(entry, 4 * w),
          .memory_size = elf.word(entry, 5 * w),
          .alignment = elf.word(entry, elf.is_64() ? 48 : 28)};
}

void read_segments(ElfFile& elf) {
  const uint64_t w = elf.word_size;
  const uint64_t count = elf.bytes.u16(32 + 3 * w);
  const uint64_t entry_size = elf.bytes.u16(30 + 3 * w);
  if (count == 0) return;
  if (entry_size != 8 + 6 * w) malformed("its program headers claim a size of {} bytes", entry_size);
  const Bytes table = elf.bytes.table(elf.word(elf.bytes, 24 + w), count, entry_size, "the program header table");
  for (uint64_t i = 0; i < count; ++i) elf.segments.push_back(read_segment(elf, table.from(i * entry_size)));
}

ElfSection read_section(const ElfFile& elf, Bytes entry) {
  const uint64_t w = elf.word_size;
  const uint32_t type = entry.u32(4);
  const uint64_t flags = elf.word(entry, 8);
  return {.type = type,
          .is_loaded = (flags & 2) != 0,
          .is_executable = (flags & 4) != 0,
          .address = elf.word(entry, 8 + w),
          .offset = elf.word(entry, 8 + 2 * w),
          .size = type == ElfSection::null || type == ElfSection::no_bits ? 0 : elf.word(entry, 8 + 3 * w),
          .link = entry.u32(8 + 4 * w)};
}

void read_sections(ElfFile& elf, Budget& budget) {
  const uint64_t w = elf.word_size;
  const uint64_t offset = elf.word(elf.bytes, 24 + 2 * w);
  const uint64_t entry_size = elf.bytes.u16(34 + 3 * w);
  uint64_t count = elf.bytes.u16(36 + 3 * w);
  if (offset == 0 || (count == 0 && entry_size == 0)) return;
  if (entry_size != 16 + 6 * w) malformed("its section headers claim a size of {} bytes", entry_size);
  const Bytes first = elf.bytes.slice(offset, entry_size, "the section header table");
  if (count == 0) count = elf.word(first, 8 + 3 * w);
  const Bytes table = elf.bytes.table(offset, count, entry_size, "the section header table");
  check_count(count, "sections");
  budget.hold(count * 2 * entry_cost);
  for (uint64_t i = 0; i < count; ++i) {
    const ElfSection& section = elf.sections.emplace_back(read_section(elf, table.from(i * entry_size)));
    if (section.size > 0 && !elf.bytes.holds(section.offset, section.size)) {
      elf.bytes.slice(section.offset, section.size, text("section {}", i));
    }
  }

  uint64_t names_index = elf.bytes.u16(38 + 3 * w);
  if (names_index == escape) names_index = first.u32(8 + 4 * w);
  if (names_index == 0) return;
  if (names_index >= count) malformed("its section names are in section {}, of {}", names_index, count);
  const ElfSection& holder = elf.sections[names_index];
  StringTable names(elf.bytes.slice(holder.offset, holder.size, "the table of section names"), budget);
  for (uint64_t i = 0; i < count; ++i) elf.sections[i].name = names.at(table.u32(i * entry_size));
}

// Whole pages are mapped, so unless zeros are to follow a segment, the rest of its last page is there too. Files that
// went through patchelf and then strip rely on it.
uint64_t mapped_size(const ElfFile& elf, const ElfSegment& segment) {
  if (segment.type != ElfSegment::load || segment.size == 0) return 0;
  if (segment.memory_size > segment.size || !elf.bytes.holds(segment.offset, segment.size)) return segment.size;
  const uint64_t end = segment.offset + segment.size;
  return std::min((end + elf_page_size - 1) / elf_page_size * elf_page_size, elf.bytes.size()) - segment.offset;
}

}  // namespace

// The kernel takes the first interpreter. glibc takes the last of any other type, but not an empty dynamic segment.
const ElfSegment* ElfFile::segment(uint32_t of_type) const {
  const ElfSegment* found = nullptr;
  for (const ElfSegment& candidate : segments) {
    if (candidate.type != of_type || (of_type == ElfSegment::dynamic && candidate.size == 0)) continue;
    found = &candidate;
    if (of_type == ElfSegment::interpreter) break;
  }
  return found;
}

const ElfSection* ElfFile::section(uint32_t of_type) const {
  const auto found = std::ranges::find_last(sections, of_type, &ElfSection::type);
  return found.empty() ? nullptr : &found.front();
}

Bytes ElfFile::at_address(uint64_t address, std::string_view what) const {
  // Where segments overlap, the later one is mapped over the earlier.
  const auto found = std::ranges::find_last_if(segments, [&](const ElfSegment& candidate) {
    return address >= candidate.address && address - candidate.address < mapped_size(*this, candidate);
  });
  if (found.empty()) malformed("{} is at address {:#x}, where nothing is loaded", what, address);
  const ElfSegment& holder = found.front();
  uint64_t size = mapped_size(*this, holder);
  // A table may run on into a segment that follows both in the file and in memory, as after patchelf has grown one.
  for (const ElfSegment& next : found) {
    if (next.type != ElfSegment::load || next.size == 0 || next.offset < holder.offset) continue;
    const uint64_t distance = next.offset - holder.offset;
    if (next.address - holder.address != distance || !bytes.holds(next.offset, next.size)) continue;
    if (next.offset - next.offset % elf_page_size > holder.offset + size) continue;
    size = std::max(size, distance + mapped_size(*this, next));
  }
  return bytes.slice(holder.offset, size, "a segment").from(address - holder.address);
}

ElfFile read_elf_header(std::string_view file) {
  const Bytes start = Bytes(file).slice(0, 20, "the ELF header");
  const uint8_t elf_class = start.u8(4);
  const uint8_t order = start.u8(5);
  if (elf_class != 1 && elf_class != 2) malformed("its ELF class is {}, which is neither 32 nor 64 bit", elf_class);
  if (order != 1 && order != 2) malformed("its ELF byte order is {}, which is neither little nor big", order);
  const Bytes bytes(file, order == 1 ? std::endian::little : std::endian::big);
  return {.bytes = bytes, .word_size = uint64_t{4} * elf_class, .type = bytes.u16(16), .machine = bytes.u16(18)};
}

void read_elf_tables(ElfFile& elf, Budget& budget) {
  elf.bytes.slice(0, 40 + 3 * elf.word_size, "the ELF header");
  read_segments(elf);
  read_sections(elf, budget);
}

}  // namespace wheelgate
