#include "binary/pe_file.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "base/text.h"

namespace wheelgate {
namespace {

constexpr uint64_t section_header_size = 40;
constexpr uint64_t most_directories = 16;
constexpr uint32_t pe_page_size = 4096;
constexpr uint32_t sector_size = 512;

// Signing and stripping tools can leave a pointer to what they cut off, and the loader does not mind. Only a table
// that is there in part proves that the file was cut short.
bool starts_within(Bytes bytes, uint64_t offset) { return offset != 0 && offset < bytes.size(); }

void find_symbols(PeFile& pe, uint64_t end_of_sections) {
  const uint64_t offset = pe.coff.u32(8);
  if (!starts_within(pe.bytes, offset) || offset < end_of_sections) return;
  pe.symbols = pe.bytes.table(offset, pe.coff.u32(12), PeFile::symbol_size, "the symbol table");
  const Bytes rest = pe.bytes.from(offset + pe.symbols.size());
  pe.strings = rest.slice(0, rest.slice(0, 4, "the string table").u32(0), "the string table");
}

// Of a name over eight characters the header holds only its offset, as "/4".
void restore_long_name(const PeFile& pe, std::string& name, Budget& budget) {
  const std::optional<uint64_t> offset = name.starts_with('/') ? parse_number(name.substr(1)) : std::nullopt;
  if (!offset || *offset >= pe.strings.size()) return;
  const std::string_view rest = pe.strings.view().substr(*offset);
  name = rest.substr(0, rest.find('\0'));
  budget.hold(2 * name.size());
}

void read_sections(PeFile& pe, Bytes table, Budget& budget) {
  budget.hold(3 * table.size());
  // Windows maps whole sectors to whole pages, unless the sections are packed more closely than pages.
  const bool is_paged = pe.optional.u32(32) >= pe_page_size;
  uint64_t end = 0;
  for (uint64_t at = 0; at < table.size(); at += section_header_size) {
    const Bytes entry = table.slice(at, section_header_size);
    const std::string_view name = entry.view().substr(0, 8);
    const uint32_t offset = entry.u32(20) - (is_paged ? entry.u32(20) % sector_size : 0);
    const uint32_t stored = entry.u32(20) == 0 ? 0 : entry.u32(16);
    const uint32_t memory_size = entry.u32(8) == 0 ? stored : entry.u32(8);
    if (!pe.sections.empty() && entry.u32(12) < pe.sections.back().address) malformed("its sections are out of order");
    pe.sections.push_back(
        {.name = std::string(name.substr(0, name.find('\0'))),
         .address = entry.u32(12),
         .memory_size = memory_size,
         .offset = offset,
         .size = std::min(stored, memory_size),
         .mapped_size = std::min(stored, (memory_size - 1) / pe_page_size * pe_page_size + pe_page_size),
         .is_executable = (entry.u32(36) & 0x20000000) != 0});
    if (stored == 0) continue;
    pe.bytes.slice(offset, stored, text("section {}", pe.sections.back().name));
    end = std::max(end, uint64_t{offset} + stored);
  }
  find_symbols(pe, end);
  for (PeSection& section : pe.sections) restore_long_name(pe, section.name, budget);
}

// Windows does not map an image that breaks one of these.
void check_image(const PeFile& pe) {
  constexpr uint16_t linked_flag = 2;
  if ((pe.coff.u16(18) & linked_flag) == 0) malformed("it is not marked as an image, so its link failed");
  const uint64_t alignment = pe.optional.u32(32);
  if (!std::has_single_bit(alignment)) malformed("it claims that its sections are aligned to {} bytes", alignment);
  const uint64_t image_size = (pe.optional.u32(56) + alignment - 1) / alignment * alignment;
  for (const PeSection& section : pe.sections) {
    if (uint64_t{section.address} + section.memory_size > image_size) {
      malformed("section {} runs past the end of the image", section.name);
    }
  }
}

const PeSection* last_section_from(const PeFile& pe, uint32_t address) {
  const auto after = std::ranges::upper_bound(pe.sections, address, {}, &PeSection::address);
  return after == pe.sections.begin() ? nullptr : &*std::prev(after);
}

}  // namespace

uint32_t PeFile::address_of(PeDirectory directory) const {
  const uint64_t at = 8 * static_cast<uint64_t>(directory);
  return directories.holds(at, 8) ? directories.u32(at) : 0;
}

uint32_t PeFile::size_of(PeDirectory directory) const { return directories.u32(8 * std::to_underlying(directory) + 4); }

const PeSection* PeFile::section_at(uint32_t address) const {
  const PeSection* section = last_section_from(*this, address);
  return section != nullptr && address - section->address < section->memory_size ? section : nullptr;
}

std::optional<uint64_t> PeFile::find_offset(uint32_t address) const {
  const PeSection* section = last_section_from(*this, address);
  // The headers are loaded too, before the first section.
  if (section == nullptr) {
    const bool is_in_headers = address != 0 && address < std::min<uint64_t>(optional.u32(60), bytes.size());
    return is_in_headers ? std::optional(address) : std::nullopt;
  }
  if (address - section->address >= section->mapped_size) return std::nullopt;
  return uint64_t{section->offset} + (address - section->address);
}

uint64_t PeFile::offset_of(uint32_t address, std::string_view what) const {
  const std::optional<uint64_t> offset = find_offset(address);
  if (!offset) malformed("{} is at address {:#x}, where nothing is loaded", what, address);
  return *offset;
}

PeFile read_pe_headers(Bytes bytes, uint64_t start, Budget& budget) {
  PeFile pe{.bytes = bytes, .coff = bytes.slice(start + 4, 20, "the COFF header")};
  pe.optional = bytes.slice(start + 24, pe.coff.u16(16), "the optional header");
  const uint16_t magic = pe.optional.slice(0, 2, "the optional header").u16(0);
  if (magic != 0x10b && magic != 0x20b) malformed("its optional header starts with {:#x}", magic);
  pe.is_64 = magic == 0x20b;
  const uint64_t fixed_size = pe.is_64 ? 112 : 96;
  const uint64_t count = pe.optional.slice(0, fixed_size, "the optional header").u32(fixed_size - 4);
  pe.directories = pe.optional.table(fixed_size, std::min(count, most_directories), 8, "the list of directories");
  const uint64_t table_offset = start + 24 + pe.optional.size();
  read_sections(pe, bytes.table(table_offset, pe.coff.u16(2), section_header_size, "the section table"), budget);
  check_image(pe);
  // This one directory gives an offset, not an address.
  if (const uint32_t offset = pe.address_of(PeDirectory::certificates); starts_within(bytes, offset)) {
    bytes.slice(offset, pe.size_of(PeDirectory::certificates), "the signature");
  }
  return pe;
}

}  // namespace wheelgate
