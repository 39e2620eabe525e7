#include "binary/elf_relocations.h"

#include <algorithm>

namespace wheelgate {
namespace {

struct RelocationTypes {
  Machine machine;
  uint32_t thread_pointer_offset;
  uint32_t ifunc;
};

// R_X86_64_TPOFF64, R_X86_64_IRELATIVE and their like, from each machine's ABI.
constexpr RelocationTypes relocation_types[] = {
    {Machine::x86_64, 18, 37}, {Machine::aarch64, 1030, 1032}, {Machine::i686, 14, 42},
    {Machine::arm, 19, 160},   {Machine::ppc64le, 73, 248},    {Machine::ppc64, 73, 248},
    {Machine::s390x, 56, 61},  {Machine::riscv64, 11, 58},     {Machine::loongarch64, 11, 12}};

// Zero for an import.
uint64_t symbol_address(const ElfFile& elf, const ElfDynamic& dynamic, uint64_t index) {
  const std::optional<uint64_t> table = dynamic[ElfTag::symbols];
  if (index == 0 || !table) return 0;
  const Bytes entry = elf.at_address(*table, "the dynamic symbol table").slice(index * 24, 24, "a symbol");
  return entry.u16(6) == 0 ? 0 : entry.u64(8);
}

// Each place that holds the address of an initialiser, with what the file has there. Old linkers use .ctors.
std::map<uint64_t, uint64_t> initialiser_slots(const ElfFile& elf, const ElfDynamic& dynamic, Budget& budget) {
  std::map<uint64_t, uint64_t> slots;
  const auto add = [&](uint64_t address, Bytes table) {
    budget.spend(2 * entry_cost * (table.size() / 8));
    for (uint64_t at = 0; table.holds(at, 8); at += 8) slots[address + at] = table.u64(at);
  };
  const std::optional<uint64_t> array = dynamic[ElfTag::init_array];
  if (const uint64_t size = dynamic[ElfTag::init_array_size].value_or(0); array && size > 0) {
    add(*array, elf.at_address(*array, "the list of initialisers").slice(0, size, "the list of initialisers"));
  }
  const auto older = std::ranges::find(elf.sections, ".ctors", &ElfSection::name);
  if (older != elf.sections.end() && older->size > 0) add(older->address, elf.bytes.slice(older->offset, older->size));
  return slots;
}

}  // namespace

ElfRelocations read_elf_relocations(const ElfFile& elf, const ElfDynamic& dynamic, Machine machine,
                                    const Request& request) {
  ElfRelocations result;
  const auto types = std::ranges::find(relocation_types, machine, &RelocationTypes::machine);
  std::map<uint64_t, uint64_t> slots;
  if (elf.is_64()) slots = initialiser_slots(elf, dynamic, request.budget());
  const uint64_t first_slot = slots.empty() ? UINT64_MAX : slots.begin()->first;
  const uint64_t last_slot = slots.empty() ? 0 : slots.rbegin()->first;
  const auto scan = [&](ElfTag address, ElfTag size, bool has_addend) {
    const std::optional<uint64_t> start = dynamic[address];
    const uint64_t length = dynamic[size].value_or(0);
    if (!start || length == 0) return;
    constexpr std::string_view what = "a relocation table";
    const Bytes table = elf.at_address(*start, what).slice(0, length, what);
    const uint64_t entry_size = (has_addend ? 3 : 2) * elf.word_size;
    uint64_t lowest = UINT64_MAX;
    uint64_t highest = 0;
    for (uint64_t i = 0; i < table.size() / entry_size; ++i) {
      const uint64_t at = i * entry_size;
      if (i > 0 && i % entries_between_releases == 0) request.release(table.extent().substr(0, at));
      const uint64_t info = elf.word(table, at + elf.word_size);
      // 64-bit MIPS has the symbol first, in either byte order.
      const uint64_t symbol = !elf.is_64() ? info >> 8 : elf.machine == ElfFile::mips ? table.u32(at + 8) : info >> 32;
      result.symbol_count = std::max(result.symbol_count, symbol + 1);
      if (types == std::end(relocation_types)) continue;
      const uint64_t type = info & (elf.is_64() ? 0xffffffff : 0xff);
      if (type == types->thread_pointer_offset && result.initial_exec_symbols.insert(symbol).second)
        request.budget().hold(entry_cost);
      result.has_ifuncs |= type == types->ifunc;
      const uint64_t place = elf.word(table, at);
      if (has_addend && place >= first_slot && place <= last_slot && slots.contains(place))
        slots[place] = symbol_address(elf, dynamic, symbol) + table.u64(at + 16);
      if (type == 0) continue;
      lowest = std::min(lowest, place);
      highest = std::max(highest, place);
    }
    if (lowest <= highest) result.outermost_places.append_range(std::array{lowest, highest});
  };
  scan(ElfTag::rela, ElfTag::rela_size, true);
  scan(ElfTag::rel, ElfTag::rel_size, false);
  scan(ElfTag::plt, ElfTag::plt_size, dynamic[ElfTag::plt_format] == std::to_underlying(ElfTag::rela));
  if (const std::optional<uint64_t> first = dynamic[ElfTag::init]) result.initialisers.push_back(*first);
  for (const auto& [place, function] : slots) result.initialisers.push_back(function);
  // These end the older list, or stand for a function of another file.
  std::erase_if(result.initialisers, [](uint64_t function) { return function == 0 || function == UINT64_MAX; });
  return result;
}

// Linkers list the slots in the order of their addresses.
std::optional<uint64_t> plt_target(const ElfFile& elf, const ElfDynamic& dynamic, uint64_t slot) {
  const std::optional<uint64_t> address = dynamic[ElfTag::plt];
  const uint64_t count = dynamic[ElfTag::plt_size].value_or(0) / 24;
  if (!address || count == 0) return std::nullopt;
  const Bytes table = elf.at_address(*address, "a relocation table");
  const uint64_t index = (slot - table.u64(0)) / 8;
  if (index >= count || table.u64(24 * index) != slot) return std::nullopt;
  const uint64_t target = symbol_address(elf, dynamic, table.u64(24 * index + 8) >> 32);
  return target != 0 ? std::optional(target) : std::nullopt;
}

}  // namespace wheelgate
