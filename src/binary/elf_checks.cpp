#include "binary/elf_checks.h"

#include <algorithm>
#include <ranges>

namespace wheelgate {
namespace {

void check_identification(const ElfFile& elf) {
  enum : uint8_t { system_v = 0, gnu = 3, gnu_versions = 4 };
  if (elf.bytes.u8(6) != 1 || elf.bytes.u32(20) != 1) malformed("its ELF version is not 1");
  const uint8_t abi = elf.bytes.u8(7);
  const uint8_t version = elf.bytes.u8(8);
  if (elf.machine != ElfFile::mips && ((abi == system_v && version != 0) || (abi == gnu && version >= gnu_versions))) {
    malformed("it claims version {} of an ABI that has no such version", version);
  }
  if (elf.bytes.slice(9, 7).view().find_first_not_of('\0') != std::string_view::npos) {
    malformed("the padding in its ELF header is not zero");
  }
}

bool is_within(const ElfSegment& segment, uint64_t from, uint64_t to) {
  return segment.address >= from && segment.address <= to && segment.memory_size <= to - segment.address;
}

// The loader reserves the addresses from the start of the first segment to the end of the last. It maps the others
// there, and then reads its headers and protects its data there.
void check_addresses(const ElfFile& elf, std::span<const ElfSegment> loaded, uint64_t page) {
  constexpr uint64_t most_memory = uint64_t{1} << 38;
  const uint64_t start = loaded.front().address - loaded.front().address % page;
  if (!is_within(loaded.back(), start, start + std::min(most_memory, UINT64_MAX - page - start))) {
    malformed("its segments take more addresses than a process has");
  }
  const uint64_t end = round_up(loaded.back().address + loaded.back().memory_size, page);
  for (const ElfSegment& segment : loaded) {
    if (!is_within(segment, start, end))
      malformed("its segment at {:#x} lies outside the first and the last", segment.address);
  }
  for (const uint32_t type : {ElfSegment::headers, ElfSegment::read_only}) {
    const ElfSegment* segment = elf.segment(type);
    if (segment != nullptr && segment->memory_size > 0 && !is_within(*segment, start, end)) {
      malformed("its segment of type {:#x} lies outside what is loaded", type);
    }
  }
}

}  // namespace

void check_elf_library(const ElfFile& elf, const ElfRelocations& relocations, const Binary& binary) {
  check_identification(elf);
  std::vector<ElfSegment> loaded = elf.segments;
  std::erase_if(loaded, [](const ElfSegment& segment) { return segment.type != ElfSegment::load; });
  const uint64_t largest_page = binary.machine == Machine::x86_64 ? 4 << 10 : 64 << 10;
  check_addresses(elf, loaded, largest_page);
  const auto is_mapped = [&](uint64_t address, bool ElfSegment::* permission, uint64_t ElfSegment::* size) {
    return std::ranges::any_of(loaded, [&](const ElfSegment& segment) {
      return segment.*permission && address >= segment.address && address - segment.address < segment.*size;
    });
  };
  for (const uint64_t place : relocations.outermost_places) {
    if (!binary.elf()->has_text_relocations && !is_mapped(place, &ElfSegment::is_writable, &ElfSegment::memory_size))
      malformed("a relocation writes to {:#x}, where nothing writable is loaded", place);
  }
  // Some other machines list descriptors of functions, which are data.
  if (binary.machine != Machine::x86_64 && binary.machine != Machine::aarch64) return;
  for (const uint64_t function : relocations.initialisers | std::views::take(16)) {
    if (!is_mapped(function, &ElfSegment::is_executable, &ElfSegment::size))
      malformed("an initialiser is at {:#x}, where no code is loaded", function);
  }
}

}  // namespace wheelgate
