// The dynamic segment is a list of (tag, value) pairs, most of which hold the address of a table. No tag gives the
// number of symbols. A parallel array gives each symbol a version: an index into two linked lists, of the versions
// that the file defines and of those that it needs from others.

#include "binary/elf_symbols.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "base/text.h"
#include "binary/constants.h"

namespace wheelgate {
namespace {

enum class Tag : uint64_t {
  end = 0,
  needed = 1,
  plt_size = 2,
  hash = 4,
  strings = 5,
  symbols = 6,
  rela = 7,
  rela_size = 8,
  strings_size = 10,
  soname = 14,
  rpath = 15,
  rel = 17,
  rel_size = 18,
  plt_format = 20,
  debug = 21,
  plt = 23,
  runpath = 29,
  gnu_hash = 0x6ffffef5,
  versions = 0x6ffffff0,
  flags_1 = 0x6ffffffb,
  version_definitions = 0x6ffffffc,
  version_needs = 0x6ffffffe,
  filter = 0x7fffffff,
};

constexpr uint64_t entries_between_releases = 1 << 14;
constexpr uint64_t most_tags = 100'000;
constexpr uint16_t version_index_mask = 0x7fff;
constexpr uint16_t absolute_section = 0xfff1;

struct Dynamic {
  std::vector<std::pair<Tag, uint64_t>> entries;

  std::optional<uint64_t> operator[](Tag tag) const {
    const auto found = std::ranges::find_last(entries, tag, &std::pair<Tag, uint64_t>::first);
    return found.empty() ? std::nullopt : std::optional(found.front().second);
  }
};

Dynamic read_tags(const ElfFile& elf, const ElfSegment& segment) {
  const Bytes table = elf.at_address(segment.address, "the dynamic section");
  Dynamic dynamic;
  for (uint64_t at = 0;; at += 2 * elf.word_size) {
    const Bytes entry = table.slice(at, 2 * elf.word_size, "the dynamic section");
    const Tag tag{elf.word(entry, 0)};
    if (tag == Tag::end) return dynamic;
    if (dynamic.entries.size() == most_tags) fail(ErrorKind::limit, "it has over {} dynamic entries", most_tags);
    dynamic.entries.emplace_back(tag, elf.word(entry, elf.word_size));
  }
}

void read_libraries(const Dynamic& dynamic, StringTable& strings, Binary& binary) {
  for (const auto& [tag, value] : dynamic.entries) {
    if (tag == Tag::needed) binary.libraries.push_back({std::string(strings.at(value)), LibraryKind::needed});
    if (tag == Tag::filter) binary.libraries.push_back({std::string(strings.at(value)), LibraryKind::reexport});
  }
  if (const auto soname = dynamic[Tag::soname]) binary.soname = strings.at(*soname);
  for (const Tag tag : {Tag::rpath, Tag::runpath}) {
    if (!dynamic[tag]) continue;
    const std::string_view list = strings.at(*dynamic[tag]);
    if (std::cmp_greater(std::ranges::count(list, ':'), most_tags)) {
      fail(ErrorKind::limit, "it has over {} search paths", most_tags);
    }
    for (const std::string_view path : split(list, ':')) {
      binary.search_paths.push_back({.path = std::string(path), .is_runpath = tag == Tag::runpath});
    }
  }
}

struct Version {
  std::string_view name;
  std::string_view library;  // empty for a version that the file defines
};
using Versions = std::map<uint16_t, Version>;

// Calls `visit` for each entry of a list in which the 32 bits at `link` say how much further on the next one is.
void walk_list(Bytes entry, uint64_t link, uint64_t& budget, const auto& visit) {
  for (;; entry = entry.from(entry.u32(link), "a symbol version")) {
    if (budget-- == 0) malformed("it lists more symbol versions than can have an index");
    visit(entry);
    if (entry.u32(link) == 0) return;
  }
}

Versions read_versions(const ElfFile& elf, const Dynamic& dynamic, StringTable& strings, Binary& binary, Names& names) {
  Versions versions;
  uint64_t budget = 2 * uint64_t{version_index_mask};
  if (const auto address = dynamic[Tag::version_definitions]) {
    walk_list(elf.at_address(*address, "the list of defined versions"), 16, budget, [&](Bytes entry) {
      const bool is_base = (entry.u16(2) & 1) != 0;
      if (is_base) return;
      const std::string_view name = names.keep(strings.at(entry.u32(entry.u32(12))));
      versions[entry.u16(4) & version_index_mask] = {.name = name};
      binary.elf.version_definitions.emplace_back(name);
    });
  }
  if (const auto address = dynamic[Tag::version_needs]) {
    walk_list(elf.at_address(*address, "the list of needed versions"), 12, budget, [&](Bytes file) {
      walk_list(file.from(file.u32(8), "a symbol version"), 12, budget, [&](Bytes entry) {
        const Version version{names.keep(strings.at(entry.u32(8))), names.keep(strings.at(file.u32(4)))};
        versions[entry.u16(6) & version_index_mask] = version;
        binary.elf.version_needs.push_back({.library = std::string(version.library),
                                            .version = std::string(version.name),
                                            .is_weak = (entry.u16(4) & 2) != 0});
      });
    });
  }
  return versions;
}

uint64_t symbol_size(const ElfFile& elf) { return elf.is_64() ? 24 : 16; }

// The symbols that are hashed come last, in chains whose final entry is odd.
uint64_t count_by_gnu_hash(const ElfFile& elf, Bytes hash) {
  const uint64_t first_hashed = hash.u32(4);
  const uint64_t buckets_offset = 16 + hash.u32(8) * elf.word_size;
  const Bytes buckets = hash.table(buckets_offset, hash.u32(0), 4, "the GNU hash table");
  uint64_t last = 0;
  for (uint64_t at = 0; at < buckets.size(); at += 4) last = std::max<uint64_t>(last, buckets.u32(at));
  if (last == 0 || last < first_hashed) return first_hashed;
  const Bytes chains = hash.from(buckets_offset + buckets.size());
  while ((chains.u32((last - first_hashed) * 4) & 1) == 0) ++last;
  return last + 1;
}

uint64_t count_by_relocations(const ElfFile& elf, const Dynamic& dynamic) {
  uint64_t count = 0;
  const auto scan = [&](Tag address, Tag size, bool has_addend) {
    if (!dynamic[address] || dynamic[size].value_or(0) == 0) return;
    const Bytes table = elf.at_address(*dynamic[address], "a relocation table").slice(0, *dynamic[size]);
    for (uint64_t at = 0; at < table.size(); at += (has_addend ? 3 : 2) * elf.word_size) {
      count = std::max(count, (elf.word(table, at + elf.word_size) >> (elf.is_64() ? 32 : 8)) + 1);
    }
  };
  scan(Tag::rela, Tag::rela_size, true);
  scan(Tag::rel, Tag::rel_size, false);
  scan(Tag::plt, Tag::plt_size, dynamic[Tag::plt_format] == std::to_underlying(Tag::rela));
  return count;
}

uint64_t count_symbols(const ElfFile& elf, const Dynamic& dynamic) {
  const ElfSection* section = elf.section(ElfSection::dynamic_symbols);
  if (section != nullptr && section->address == dynamic[Tag::symbols]) return section->size / symbol_size(elf);
  if (const auto address = dynamic[Tag::hash]) {
    const Bytes hash = elf.at_address(*address, "the hash table");
    // It starts with the numbers of buckets and of symbols. On s390x and Alpha, GNU ld gives each 64 bits.
    return hash.u32(0) == 0 || hash.u32(4) == 0 ? hash.u64(8) : hash.u32(4);
  }
  const auto address = dynamic[Tag::gnu_hash];
  const uint64_t count = address ? count_by_gnu_hash(elf, elf.at_address(*address, "the GNU hash table")) : 0;
  // With nothing to export, GNU ld writes a hash table that does not count the imports.
  return count > 1 ? count : count_by_relocations(elf, dynamic);
}

struct Entry {
  Symbol symbol;  // points into the file
  uint16_t section = 0;
  bool is_visible = false;
};

// Nothing for an entry that stands for a file or a section, or has no name.
std::optional<Entry> read_entry(const ElfFile& elf, Bytes table, uint64_t index, StringTable& strings) {
  enum : uint8_t { object = 1, function = 2, section = 3, file = 4, common = 5, thread = 6, indirect = 10 };
  const Bytes entry = table.from(index * symbol_size(elf));
  const uint64_t at = elf.is_64() ? 4 : 12;
  const uint8_t type = entry.u8(at) & 0xf;
  const uint8_t binding = entry.u8(at) >> 4;
  const uint8_t visibility = entry.u8(at + 1) & 3;
  if (type == section || type == file) return std::nullopt;
  Symbol symbol{.name = strings.at(entry.u32(0))};
  if (symbol.name.empty()) return std::nullopt;
  // GNU_UNIQUE, like weak, lets another definition stand in.
  symbol.binding = binding == 0 ? Binding::local : binding == 1 ? Binding::strong : Binding::weak;
  if (type == function || type == indirect) symbol.type = SymbolType::function;
  if (type == object || type == common || type == thread) symbol.type = SymbolType::data;
  return Entry{symbol, entry.u16(at + 2), binding != 0 && (visibility == 0 || visibility == 3)};
}

// A function's size rules most out before their names are touched.
void note_getters(const ElfFile& elf, Bytes table, StringTable& strings, const Request& request, Binary& binary) {
  if (!request.wants_constants() || !elf.is_64()) return;
  for (uint64_t i = 1; i < table.size() / symbol_size(elf); ++i) {
    if (i % entries_between_releases == 0) request.release(elf.bytes.view());
    const Bytes entry = table.from(i * symbol_size(elf));
    const bool is_plain_function = (entry.u8(4) & 0xf) == 2;
    if (!is_plain_function || entry.u16(6) == 0 || entry.u64(16) > longest_getter) continue;
    const std::string_view name = strings.at(entry.u32(0));
    note_getter(name.substr(0, name.find('@')), entry.u64(8), request, binary);
  }
}

void read_dynamic_symbols(const ElfFile& elf, const Request& request, const Dynamic& dynamic, StringTable& strings,
                          Binary& binary, Names& names) {
  const Versions versions = read_versions(elf, dynamic, strings, binary, names);
  const uint64_t count = dynamic[Tag::symbols] ? count_symbols(elf, dynamic) : 0;
  if (count == 0) return;
  const auto table_at = [&](Tag tag, uint64_t entry_size, std::string_view what) {
    return elf.at_address(*dynamic[tag], what).table(0, count, entry_size, what);
  };
  const Bytes table = table_at(Tag::symbols, symbol_size(elf), "the dynamic symbol table");
  const Bytes indices = dynamic[Tag::versions] ? table_at(Tag::versions, 2, "the symbol version table") : Bytes();
  check_symbol_count(count);
  note_getters(elf, table, strings, request, binary);
  for (uint64_t i = 1; i < count; ++i) {
    const std::optional<Entry> entry = read_entry(elf, table, i, strings);
    if (!entry || !entry->is_visible) continue;
    Symbol symbol = entry->symbol;
    const uint16_t index = indices.size() > 0 ? indices.u16(2 * i) : 0;
    if (const auto version = versions.find(index & version_index_mask); version != versions.end()) {
      symbol.version = version->second.name;
      symbol.library = version->second.library;
      symbol.is_hidden_version = index > version_index_mask;
    }
    // GNU ld gives each version that it defines a symbol of the same name.
    if (entry->section == absolute_section && symbol.name == symbol.version) continue;
    symbol.name = names.keep(symbol.name);
    // A program "defines" the variables that the loader copies into it, but with the provider's version.
    (entry->section == 0 || !symbol.library.empty() ? binary.imports : binary.exports).push_back(symbol);
  }
}

// The linker's table spells versions out: name@hidden, name@@default.
Symbol kept(Symbol symbol, Names& names) {
  symbol.name = names.keep(symbol.name);
  const size_t at = symbol.name.find('@');
  if (at == 0 || at == std::string_view::npos) return symbol;
  symbol.is_hidden_version = !symbol.name.substr(at).starts_with("@@");
  symbol.version = symbol.name.substr(at + (symbol.is_hidden_version ? 1 : 2));
  symbol.name = symbol.name.substr(0, at);
  return symbol;
}

// On Arm and RISC-V, $x, $d and the like mark where code and data begin.
bool is_mapping_symbol(const Symbol& symbol) {
  return symbol.binding == Binding::local && symbol.type == SymbolType::other && symbol.name.starts_with('$');
}

}  // namespace

void read_elf_dynamic(const ElfFile& elf, const Request& request, Binary& binary, Names& names) {
  const ElfSegment* segment = elf.segment(ElfSegment::dynamic);
  if (segment == nullptr || segment->size == 0) return;
  binary.elf.is_dynamic = true;
  const Dynamic dynamic = read_tags(elf, *segment);
  // Linkers from before the PIE flag still give DT_DEBUG to programs alone.
  constexpr uint64_t pie_flag = 0x8000000;
  if ((dynamic[Tag::flags_1].value_or(0) & pie_flag) != 0 || (dynamic[Tag::debug] && !binary.elf.interpreter.empty())) {
    binary.kind = BinaryKind::executable;
  }
  StringTable strings;
  if (const auto address = dynamic[Tag::strings]) {
    const Bytes rest = elf.at_address(*address, "the dynamic string table");
    strings = StringTable(rest.slice(0, dynamic[Tag::strings_size].value_or(rest.size()), "the dynamic string table"));
  }
  read_libraries(dynamic, strings, binary);
  read_dynamic_symbols(elf, request, dynamic, strings, binary, names);
}

void read_elf_symbols(const ElfFile& elf, const Request& request, Binary& binary, Names& names) {
  const bool is_object = binary.kind == BinaryKind::object;
  const ElfSection* section = elf.section(ElfSection::symbols);
  const bool wants_entries = is_object || request.wants_symbols();
  if (section == nullptr || section->size == 0 || (!wants_entries && !request.wants_constants())) return;
  if (section->link >= elf.sections.size()) malformed("its symbols' names are in a section that it does not have");
  const ElfSection& holder = elf.sections[section->link];
  const Bytes table = elf.bytes.slice(section->offset, section->size);
  const Bytes spellings = elf.bytes.slice(holder.offset, holder.size, "the string table");
  StringTable strings(spellings);
  const uint64_t count = table.size() / symbol_size(elf);
  check_symbol_count(count);
  note_getters(elf, table, strings, request, binary);
  for (uint64_t i = 1; wants_entries && i < count; ++i) {
    if (i % entries_between_releases == 0) request.release(spellings.view());
    const std::optional<Entry> entry = read_entry(elf, table, i, strings);
    if (!entry || is_mapping_symbol(entry->symbol)) continue;
    if (is_object && entry->is_visible) {
      (entry->section == 0 ? binary.imports : binary.exports).push_back(kept(entry->symbol, names));
    }
    if (entry->section != 0 && request.wants_symbol(entry->symbol.name)) {
      binary.symbols.push_back(kept(entry->symbol, names));
    }
  }
  request.release(table.view());
  request.release(spellings.view());
}

}  // namespace wheelgate
