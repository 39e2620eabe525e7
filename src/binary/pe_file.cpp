#include "binary/pe_file.h"

#include <algorithm>
#include <utility>

#include "base/text.h"

namespace wheelgate {
namespace {

constexpr uint64_t section_header_size = 40;
constexpr uint64_t most_directories = 16;
constexpr uint64_t longest_section_name = 256;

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
void restore_long_name(const PeFile& pe, std::string& name) {
  const std::optional<uint64_t> offset = name.starts_with('/') ? parse_number(name.substr(1)) : std::nullopt;
  if (!offset || *offset >= pe.strings.size()) return;
  const std::string_view rest = pe.strings.view().substr(*offset, longest_section_name);
  name = rest.substr(0, rest.find('\0'));
}

void read_sections(PeFile& pe, Bytes table) {
  uint64_t end = 0;
  for (uint64_t at = 0; at < table.size(); at += section_header_size) {
    const Bytes entry = table.slice(at, section_header_size);
    const std::string_view name = entry.view().substr(0, 8);
    const uint32_t offset = entry.u32(20);
    const uint32_t stored = offset == 0 ? 0 : entry.u32(16);
    const uint32_t memory_size = entry.u32(8) == 0 ? stored : entry.u32(8);
    if (!pe.sections.empty() && entry.u32(12) < pe.sections.back().address) malformed("its sections are out of order");
    pe.sections.push_back({.name = std::string(name.substr(0, name.find('\0'))),
                           .address = entry.u32(12),
                           .memory_size = memory_size,
                           .offset = offset,
                           .size = std::min(stored, memory_size),
                           .is_executable = (entry.u32(36) & 0x20000000) != 0});
    if (stored == 0) continue;
    pe.bytes.slice(offset, stored, text("section {}", pe.sections.back().name));
    end = std::max(end, uint64_t{offset} + stored);
  }
  find_symbols(pe, end);
  for (PeSection& section : pe.sections) restore_long_name(pe, section.name);
}

uint64_t offset_in(const PeFile& pe, Bytes part) { return part.view().data() - pe.bytes.view().data(); }

}  // namespace

uint32_t PeFile::address_of(PeDirectory directory) const {
  const uint64_t at = 8 * static_cast<uint64_t>(directory);
  return directories.holds(at, 8) ? directories.u32(at) : 0;
}

const PeSection* PeFile::section_at(uint32_t address) const {
  const auto after = std::ranges::upper_bound(sections, address, {}, &PeSection::address);
  if (after == sections.begin()) return nullptr;
  const PeSection& section = *std::prev(after);
  return address - section.address < section.memory_size ? &section : nullptr;
}

uint64_t PeFile::offset_of(uint32_t address, std::string_view what) const {
  const PeSection* section = section_at(address);
  if (section == nullptr || address - section->address >= section->size) {
    malformed("{} is at address {:#x}, where nothing is loaded", what, address);
  }
  return uint64_t{section->offset} + (address - section->address);
}

PeFile read_pe_headers(Bytes bytes, uint64_t start) {
  PeFile pe{.bytes = bytes, .coff = bytes.slice(start + 4, 20, "the COFF header")};
  pe.optional = bytes.slice(start + 24, pe.coff.u16(16), "the optional header");
  const uint16_t magic = pe.optional.slice(0, 2, "the optional header").u16(0);
  if (magic != 0x10b && magic != 0x20b) malformed("its optional header starts with {:#x}", magic);
  pe.is_64 = magic == 0x20b;
  const uint64_t fixed_size = pe.is_64 ? 112 : 96;
  const uint64_t count = pe.optional.slice(0, fixed_size, "the optional header").u32(fixed_size - 4);
  pe.directories = pe.optional.table(fixed_size, std::min(count, most_directories), 8, "the list of directories");
  const uint64_t table_offset = start + 24 + pe.optional.size();
  read_sections(pe, bytes.table(table_offset, pe.coff.u16(2), section_header_size, "the section table"));
  // This one directory gives an offset, not an address.
  if (const uint32_t offset = pe.address_of(PeDirectory::certificates); starts_within(bytes, offset)) {
    bytes.slice(offset, pe.directories.u32(8 * std::to_underlying(PeDirectory::certificates) + 4), "the signature");
  }
  return pe;
}

std::string headers_for_exports(const PeFile& pe) {
  std::string headers(pe.bytes.view().substr(0, offset_in(pe, pe.optional) + pe.optional.size()));
  headers.replace(offset_in(pe, pe.coff) + 8, 8, 8, '\0');
  const uint64_t others = pe.directories.from(8).size();
  headers.replace(offset_in(pe, pe.directories) + 8, others, others, '\0');
  return headers;
}

}  // namespace wheelgate
