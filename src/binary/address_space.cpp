#include "binary/address_space.h"

#include "base/text.h"

namespace wheelgate {
namespace {

constexpr size_t longest_string = 256;

uint64_t pe_image_base(Bytes file, int bits) {
  const Bytes optional_header = file.from(uint64_t{file.u32(60)} + 24);
  return bits == 64 ? optional_header.u64(24) : optional_header.u32(28);
}

}  // namespace

Bytes in_file_order(std::string_view slice, const Binary& binary) {
  const bool is_big = binary.elf() != nullptr ? slice[5] == 2 : binary.macho() != nullptr && slice.starts_with('\xfe');
  return Bytes(slice, is_big ? std::endian::big : std::endian::little);
}

AddressSpace::AddressSpace(std::string_view slice, const Binary& binary, Budget& budget)
    : slice_(in_file_order(slice, binary)), binary_(binary), budget_(budget) {
  for (const Section& section : binary.sections) {
    if (section.role == Section::Role::data && section.size > 0 && section.address != 0)
      by_address_[section.address] = slice_.slice(section.offset, section.size);
  }
}

Bytes AddressSpace::at(uint64_t address) const {
  const auto after = by_address_.upper_bound(address);
  if (after == by_address_.begin()) return {};
  const auto& [start, data] = *std::prev(after);
  return address - start < data.size() ? data.from(address - start) : Bytes();
}

std::string_view AddressSpace::string_at(uint64_t address) const {
  const std::string_view start = at(address).view().substr(0, longest_string);
  const std::string_view found = start.substr(0, start.find('\0'));
  const auto is_printable = [](char c) { return (c >= ' ' && c <= '~') || is_space(c); };
  return found.size() < start.size() && std::ranges::all_of(found, is_printable) ? found : std::string_view();
}

std::optional<uint64_t> AddressSpace::pointer_at(uint64_t address) const {
  const Bytes place = at(address);
  const uint64_t size = binary_.bits == 64 ? 8 : 4;
  if (address % size != 0 || place.size() < size) return std::nullopt;
  const uint64_t stored = size == 8 ? place.u64(0) : place.u32(0);
  if (binary_.pe() != nullptr) return stored - pe_image_base(slice_, binary_.bits);
  // A chained fixup has its target in the low 36 bits.
  if (const MachODetails* macho = binary_.macho()) return macho->has_chained_fixups ? stored & 0xfffffffff : stored;
  return stored != 0 ? stored : elf_addend_at(address);
}

// lld leaves the place empty, and only its relocation has the target.
std::optional<uint64_t> AddressSpace::elf_addend_at(uint64_t address) const {
  const auto section = std::ranges::find(binary_.sections, ".rela.dyn", &Section::name);
  if (section == binary_.sections.end() || binary_.bits != 64) return std::nullopt;
  const Bytes table = slice_.slice(section->offset, section->size);
  budget_.spend(table.size() / 4 + binary_.sections.size());
  for (uint64_t entry = 0; table.holds(entry, 24); entry += 24) {
    if (table.u64(entry) == address && table.u64(entry + 8) >> 32 == 0) return table.u64(entry + 16);
  }
  return std::nullopt;
}

}  // namespace wheelgate
