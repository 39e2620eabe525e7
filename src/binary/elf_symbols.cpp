// An array beside the dynamic symbols gives each a version: an index into two linked lists, of the versions that the
// file defines and of those that it needs from others.

#include "binary/elf_symbols.h"
#include "base/limits.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "base/text.h"
#include "binary/constants.h"
#include "binary/elf_dynamic.h"

namespace wheelgate {
namespace {

constexpr uint16_t version_index_mask = 0x7fff;
constexpr uint16_t absolute_section = 0xfff1;

void read_libraries(const ElfDynamic& dynamic, StringTable& strings, Binary& binary, Budget& budget) {
  for (const auto& [tag, value] : dynamic.entries) {
    if (tag != ElfTag::needed && tag != ElfTag::filter) continue;
    const std::string_view name = strings.at(value);
    budget.hold(entry_cost + name.size());
    binary.libraries.push_back(
        {std::string(name), tag == ElfTag::needed ? LibraryKind::needed : LibraryKind::reexport});
  }
  if (const auto soname = dynamic[ElfTag::soname]) binary.soname = strings.at(*soname);
  for (const ElfTag tag : {ElfTag::rpath, ElfTag::runpath}) {
    if (!dynamic[tag]) continue;
    const std::string_view list = strings.at(*dynamic[tag]);
    budget.hold(list.size() + entry_cost * std::ranges::count(list, ':'));
    for (const std::string_view path : split(list, ':')) {
      binary.search_paths.push_back({.path = std::string(path), .is_runpath = tag == ElfTag::runpath});
    }
  }
}

struct Version {
  std::string_view name;
  std::string_view library;  // empty for a version that the file defines
};
using Versions = std::map<uint16_t, Version>;

// Calls `visit` for each entry of a list in which the 32 bits at `link` say how much further on the next one is.
void walk_list(Bytes entry, uint64_t link, uint64_t& left, const auto& visit) {
  for (;; entry = entry.from(entry.u32(link), "a symbol version")) {
    if (left-- == 0) malformed("it lists more symbol versions than can have an index");
    visit(entry);
    if (entry.u32(link) == 0) return;
  }
}

Versions read_versions(const ElfFile& elf, const ElfDynamic& dynamic, StringTable& strings, Binary& binary,
                       Names& names, Budget& budget) {
  Versions versions;
  uint64_t left = 2 * uint64_t{version_index_mask};
  if (const auto address = dynamic[ElfTag::version_definitions]) {
    walk_list(elf.at_address(*address, "the list of defined versions"), 16, left, [&](Bytes entry) {
      const bool is_base = (entry.u16(2) & 1) != 0;
      if (is_base) return;
      const std::string_view name = names.keep(strings.at(entry.u32(entry.u32(12))));
      versions[entry.u16(4) & version_index_mask] = {.name = name};
      budget.hold(entry_cost + name.size());
      binary.elf()->version_definitions.emplace_back(name);
    });
  }
  if (const auto address = dynamic[ElfTag::version_needs]) {
    walk_list(elf.at_address(*address, "the list of needed versions"), 12, left, [&](Bytes file) {
      if (file.u16(0) != 1) malformed("its list of needed versions claims format {}", file.u16(0));
      walk_list(file.from(file.u32(8), "a symbol version"), 12, left, [&](Bytes entry) {
        const Version version{names.keep(strings.at(entry.u32(8))), names.keep(strings.at(file.u32(4)))};
        versions[entry.u16(6) & version_index_mask] = version;
        budget.hold(2 * entry_cost + version.name.size() + version.library.size());
        binary.elf()->version_needs.push_back({.library = std::string(version.library),
                                               .version = std::string(version.name),
                                               .is_weak = (entry.u16(4) & 2) != 0});
      });
    });
  }
  return versions;
}

struct ElfSymbolEntry {
  Symbol symbol;  // points into the file
  uint16_t section = 0;
  bool is_visible = false;
};

// Nothing for an entry that stands for a file or a section, or has no name.
std::optional<ElfSymbolEntry> read_entry(const ElfFile& elf, Bytes table, uint64_t index, StringTable& strings) {
  enum : uint8_t { object = 1, function = 2, section = 3, file = 4, common = 5, thread = 6, indirect = 10 };
  const Bytes entry = table.from(index * elf.symbol_size());
  const uint64_t at = elf.is_64() ? 4 : 12;
  const uint8_t type = entry.u8(at) & 0xf;
  const uint8_t binding = entry.u8(at) >> 4;
  const uint8_t visibility = entry.u8(at + 1) & 3;
  if (type == section || type == file) return std::nullopt;
  Symbol symbol{.name = strings.at(entry.u32(0)), .address = elf.word(entry, elf.word_size)};
  if (symbol.name.empty()) return std::nullopt;
  // GNU_UNIQUE, like weak, lets another definition stand in.
  symbol.binding = binding == 0 ? Binding::local : binding == 1 ? Binding::strong : Binding::weak;
  if (type == function || type == indirect) symbol.type = SymbolType::function;
  if (type == object || type == common || type == thread) symbol.type = SymbolType::data;
  return ElfSymbolEntry{symbol, entry.u16(at + 2), binding != 0 && (visibility == 0 || visibility == 3)};
}

// A library that is linked statically is usually hidden, so that only the linker's table names it.
void note_definitions(const ElfFile& elf, Bytes table, Bytes spellings, const Request& request) {
  if (request.components() == nullptr) return;
  enum : uint8_t { object = 1, function = 2 };
  StringTable strings(spellings, request.budget());
  for (uint64_t i = 1; i < table.size() / elf.symbol_size(); ++i) {
    if (i % entries_between_releases == 0) request.release(spellings.extent());
    const Bytes entry = table.from(i * elf.symbol_size());
    const uint64_t info = elf.is_64() ? 4 : 12;
    const uint8_t type = entry.u8(info) & 0xf;
    if ((type != object && type != function) || entry.u16(info + 2) == 0) continue;
    if (!spellings.holds(entry.u32(0), 2) || spellings.from(entry.u32(0)).starts_with("_Z")) continue;
    request.note_definition(strings.at(entry.u32(0)), elf.word(entry, elf.word_size), type == function);
  }
}

// A function's size rules most out before their names are touched.
void note_getters(const ElfFile& elf, Bytes table, StringTable& strings, const Request& request, Binary& binary) {
  if (!request.wants_constants() || !elf.is_64()) return;
  for (uint64_t i = 1; i < table.size() / elf.symbol_size(); ++i) {
    if (i % entries_between_releases == 0) request.release(elf.bytes.extent());
    const Bytes entry = table.from(i * elf.symbol_size());
    const bool is_plain_function = (entry.u8(4) & 0xf) == 2;
    if (!is_plain_function || entry.u16(6) == 0 || entry.u64(16) > longest_getter) continue;
    const std::string_view name = strings.at(entry.u32(0));
    note_getter(name.substr(0, name.find('@')), entry.u64(8), request, binary);
  }
}

void read_dynamic_symbols(const ElfFile& elf, const Request& request, const ElfLoaderTables& tables,
                          StringTable& strings, Binary& binary, Names& names) {
  const auto& [dynamic, relocations] = tables;
  const Versions versions = read_versions(elf, dynamic, strings, binary, names, request.budget());
  const uint64_t count =
      dynamic[ElfTag::symbols] ? std::max(count_hashed_symbols(elf, dynamic), relocations.symbol_count) : 0;
  if (count == 0) return;
  const auto table_at = [&](ElfTag tag, uint64_t entry_size, std::string_view what) {
    return elf.at_address(*dynamic[tag], what).table(0, count, entry_size, what);
  };
  const Bytes table = table_at(ElfTag::symbols, elf.symbol_size(), "the dynamic symbol table");
  const Bytes indices = dynamic[ElfTag::versions] ? table_at(ElfTag::versions, 2, "the symbol version table") : Bytes();
  check_count(count, "symbols");
  // The list is allocated at once, and the names and the loader's index of them take at least as much again.
  enforce(Limit::binary_tables, 2 * entry_cost * count, "the memory that its dynamic symbols take");
  note_getters(elf, table, strings, request, binary);
  for (const uint64_t index : relocations.initial_exec_symbols) {
    const std::optional<ElfSymbolEntry> entry = index == 0 ? std::nullopt : read_entry(elf, table, index, strings);
    const std::string_view name = entry && entry->section == 0 ? entry->symbol.name : "";
    request.budget().hold(name.size());
    binary.elf()->initial_exec_variables.emplace_back(name);
  }
  // Growing by steps would hold the list twice over.
  binary.exports.reserve(count);
  for (uint64_t i = 1; i < count; ++i) {
    if (i % entries_between_releases == 0) request.release(elf.bytes.extent());
    const std::optional<ElfSymbolEntry> entry = read_entry(elf, table, i, strings);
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
    // A program "defines" the variables that the loader copies into it, but with the provider's version.
    names.add(entry->section == 0 || !symbol.library.empty() ? binary.imports : binary.exports, symbol);
  }
}

void read_flags(const ElfDynamic& dynamic, ElfDetails& details) {
  constexpr uint64_t no_open = 0x40;
  constexpr uint64_t text_relocations = 0x4;
  details.is_dynamic = true;
  details.forbids_dlopen = (dynamic[ElfTag::flags_1].value_or(0) & no_open) != 0;
  details.has_text_relocations =
      dynamic[ElfTag::text_relocations] || (dynamic[ElfTag::flags].value_or(0) & text_relocations) != 0;
  details.has_relr = dynamic[ElfTag::relr].has_value();
  details.has_android_relr = dynamic[ElfTag::android_relr].has_value();
  details.has_android_relocations = dynamic[ElfTag::android_rel] || dynamic[ElfTag::android_rela];
  details.has_only_gnu_hash = dynamic[ElfTag::gnu_hash] && !dynamic[ElfTag::hash];
}

// The loader takes any of three ways to say so.
bool binds_now(const ElfDynamic& dynamic) {
  return dynamic[ElfTag::bind_now] || (dynamic[ElfTag::flags].value_or(0) & 0x8) != 0 ||
         (dynamic[ElfTag::flags_1].value_or(0) & 0x1) != 0;
}

// The linker's table spells versions out: name@hidden, name@@default.
void split_version(Symbol& symbol) {
  const size_t at = symbol.name.find('@');
  if (at == 0 || at == std::string_view::npos) return;
  symbol.is_hidden_version = !symbol.name.substr(at).starts_with("@@");
  symbol.version = symbol.name.substr(at + (symbol.is_hidden_version ? 1 : 2));
  symbol.name = symbol.name.substr(0, at);
}

// On Arm and RISC-V, $x, $d and the like mark where code and data begin.
bool is_mapping_symbol(const Symbol& symbol) {
  return symbol.binding == Binding::local && symbol.type == SymbolType::other && symbol.name.starts_with('$');
}

}  // namespace

ElfLoaderTables read_elf_dynamic(const ElfFile& elf, const Request& request, Binary& binary, Names& names) {
  const ElfSegment* segment = elf.segment(ElfSegment::dynamic);
  if (segment == nullptr) return {};
  ElfLoaderTables tables{read_elf_tags(elf, *segment, request.budget())};
  const ElfDynamic& dynamic = tables.dynamic;
  read_flags(dynamic, *binary.elf());
  binary.protections.bind_now = binds_now(dynamic);
  // Linkers from before the PIE flag still give DT_DEBUG to programs alone.
  constexpr uint64_t pie_flag = 0x8000000;
  if ((dynamic[ElfTag::flags_1].value_or(0) & pie_flag) != 0 ||
      (dynamic[ElfTag::debug] && !binary.elf()->interpreter.empty())) {
    binary.kind = BinaryKind::executable;
  }
  Bytes spellings;
  if (const auto address = dynamic[ElfTag::strings]) {
    const Bytes rest = elf.at_address(*address, "the dynamic string table");
    spellings = rest.slice(0, dynamic[ElfTag::strings_size].value_or(rest.size()), "the dynamic string table");
  }
  StringTable strings(spellings, request.budget());
  read_libraries(dynamic, strings, binary, request.budget());
  if (binary.kind == BinaryKind::library && (!dynamic[ElfTag::symbols] || !dynamic[ElfTag::strings])) {
    malformed("its dynamic section has no symbol table");
  }
  tables.relocations = read_elf_relocations(elf, dynamic, binary.machine, request);
  read_dynamic_symbols(elf, request, tables, strings, binary, names);
  return tables;
}

std::string elf_function_name(const ElfFile& elf, uint64_t address, Budget& budget) {
  const ElfSection* section = elf.section(ElfSection::symbols);
  if (section == nullptr || section->size == 0 || section->link >= elf.sections.size()) return "";
  const ElfSection& holder = elf.sections[section->link];
  const Bytes table = elf.bytes.slice(section->offset, section->size);
  StringTable strings(elf.bytes.slice(holder.offset, holder.size, "the string table"), budget);
  for (uint64_t i = 1; i < table.size() / elf.symbol_size(); ++i) {
    if (elf.word(table, i * elf.symbol_size() + elf.word_size) != address) continue;
    const std::optional<ElfSymbolEntry> entry = read_entry(elf, table, i, strings);
    if (entry && entry->symbol.type == SymbolType::function) return std::string(entry->symbol.name);
  }
  return "";
}

void read_elf_symbols(const ElfFile& elf, const Request& request, Binary& binary, Names& names) {
  const bool is_object = binary.kind == BinaryKind::object;
  const ElfSection* section = elf.section(ElfSection::symbols);
  const bool wants_entries = is_object || request.wants_symbols();
  const bool wants_some = wants_entries || request.wants_constants() || request.components() != nullptr;
  if (section == nullptr || section->size == 0 || !wants_some) return;
  if (section->link >= elf.sections.size()) malformed("its symbols' names are in a section that it does not have");
  const ElfSection& holder = elf.sections[section->link];
  const Bytes table = elf.bytes.slice(section->offset, section->size);
  const Bytes spellings = elf.bytes.slice(holder.offset, holder.size, "the string table");
  StringTable strings(spellings, request.budget());
  const uint64_t count = table.size() / elf.symbol_size();
  check_count(count, "symbols");
  note_getters(elf, table, strings, request, binary);
  note_definitions(elf, table, spellings, request);
  for (uint64_t i = 1; wants_entries && i < count; ++i) {
    if (i % entries_between_releases == 0) request.release(spellings.extent());
    const std::optional<ElfSymbolEntry> entry = read_entry(elf, table, i, strings);
    if (!entry || is_mapping_symbol(entry->symbol)) continue;
    if (is_object && entry->is_visible) {
      split_version(names.add(entry->section == 0 ? binary.imports : binary.exports, entry->symbol));
    }
    if (entry->section != 0 && request.wants_symbol(entry->symbol.name)) {
      split_version(names.add(binary.symbols, entry->symbol));
    }
  }
  request.release(table.extent());
  request.release(spellings.extent());
}

}  // namespace wheelgate
