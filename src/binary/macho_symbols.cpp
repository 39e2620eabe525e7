// dyld finds exports in a trie, and imports in the table of chained fixups or, before macOS 12, in little programs of
// bind opcodes. Files from before those, and object files, have only the linker's symbol table. A large library has
// a million entries in these, so they are streamed.

#include <algorithm>
#include <array>
#include <map>
#include <unordered_set>
#include <utility>

#include "binary/byte_cursor.h"
#include "binary/constants.h"
#include "binary/macho_file.h"
#include "binary/names.h"

namespace wheelgate {
namespace {

std::string_view without_underscore(std::string_view name) { return name.substr(name.starts_with('_') ? 1 : 0); }

SymbolType type_in(const MachOSection& section) { return is_code(section) ? SymbolType::function : SymbolType::data; }

class SymbolReader {
 public:
  SymbolReader(const MachOFile& macho, const Request& request, Binary& binary)
      : macho_(macho), request_(request), binary_(binary), budget_(request.budget()), names_(binary, budget_) {
    for (const Library& library : binary.libraries) libraries_.push_back(names_.keep(library.name));

    for (const MachOSection& section : macho.sections) sections_[section.address - macho.base] = &section;
  }

  // A node holds the size of its export's record, that record, and its edges, each a label and a node's offset.
  void read_export_trie(Bytes trie) {
    struct Edges {
      ByteCursor next;
      uint8_t left;
      size_t prefix_size;
    };
    std::vector<Edges> path;
    std::string name;
    const auto enter = [&](uint64_t offset) {
      ByteCursor node(trie, offset);
      const uint64_t record_size = node.number();
      if (record_size > 0) add_export(name, ByteCursor(trie.slice(node.position(), record_size, "an export")));
      ByteCursor edges(trie, node.position() + record_size);
      const uint8_t count = edges.byte();
      if (path.size() == path.capacity()) budget_.hold(2 * path.size() * sizeof(Edges));
      path.push_back({edges, count, name.size()});
    };
    if (trie.size() > 0) enter(0);
    // In a tree, no edge is read twice.
    for (uint64_t edge_bytes = 0; !path.empty();) {
      Edges& edges = path.back();
      if (edges.left-- == 0) {
        path.pop_back();
        continue;
      }
      const std::string_view label = edges.next.string();
      edge_bytes += label.size() + 2;
      if (edge_bytes > trie.size()) malformed("its export trie runs in circles");
      name.resize(edges.prefix_size);
      name += label;
      enter(edges.next.number());
    }
  }

  void read_chained_imports(Bytes fixups) {
    if (fixups.u32(0) != 0) fail(ErrorKind::unsupported, "its chained fixups are of version {}", fixups.u32(0));
    const uint32_t format = fixups.u32(20);
    if (format < 1 || format > 3) malformed("its chained imports claim format {}", format);
    if (fixups.u32(24) != 0) fail(ErrorKind::unsupported, "the names of its imports are compressed");
    const uint64_t entry_size = uint64_t{2} << format;
    const Bytes table = fixups.table(fixups.u32(8), fixups.u32(16), entry_size, "the table of chained imports");
    StringTable strings(fixups.from(fixups.u32(12), "the names of the chained imports"), budget_);
    check_count(fixups.u32(16), "imports");
    // The ordinal has 8 bits or 16, of which the highest few values are negative. The weak flag comes next.
    const unsigned bits = format == 3 ? 16 : 8;
    const uint32_t mask = (1U << bits) - 1;
    for (uint64_t at = 0; at < table.size(); at += entry_size) {
      const uint32_t entry = table.u32(at);
      const int64_t ordinal = (entry & mask) > mask - 0xf ? int64_t{-1} : int64_t{entry & mask};
      note_import(strings.at(format == 3 ? table.u32(at + 4) : entry >> 9), ordinal, ((entry >> bits) & 1) != 0);
    }
  }

  // Each byte has an opcode in its high half and an operand in its low half.
  void read_bind_program(Bytes program) {
    // How many LEB128 operands follow each opcode, besides those that matter here.
    constexpr std::array<uint8_t, 13> skipped{0, 0, 0, 0, 0, 0, 1, 1, 1, 0, 1, 0, 2};
    enum : uint8_t { small_ordinal = 1, ordinal_follows, special_ordinal, symbol, first_bind = 9, threaded = 13 };
    int64_t ordinal = 0;
    std::string_view name;
    bool is_weak = false;
    bool is_noted = true;
    for (ByteCursor cursor(program); !cursor.at_end();) {
      const uint8_t byte = cursor.byte();
      const uint8_t opcode = byte >> 4;
      const uint8_t operand = byte & 0xf;
      if (opcode > threaded) malformed("its binds hold the unknown opcode {:#x}", byte);
      if (opcode == small_ordinal) ordinal = operand;
      if (opcode == ordinal_follows) ordinal = static_cast<int64_t>(std::min<uint64_t>(cursor.number(), INT32_MAX));
      if (opcode == special_ordinal) ordinal = operand == 0 ? 0 : -1;
      if (opcode == symbol) {
        name = cursor.string();
        is_weak = (operand & 1) != 0;
      }
      if (opcode >= small_ordinal && opcode <= symbol) is_noted = false;
      for (int count = opcode == threaded ? operand == 0 : skipped[opcode]; count > 0; --count) cursor.number();
      if (opcode >= first_bind && opcode < threaded && !std::exchange(is_noted, true)) {
        note_import(name, ordinal, is_weak);
      }
    }
  }

  // It stands in for whichever of dyld's own tables is missing.
  void read_symbol_table(Bytes table) {
    const bool is_debug = binary_.kind == BinaryKind::debug;
    const bool gives_exports = !macho_.export_trie && !is_debug;
    const bool gives_imports = !macho_.chained_fixups && macho_.bind_programs.empty() && !is_debug;
    StringTable strings(macho_.strings, budget_);
    check_count(table.size() / macho_.symbol_size(), "symbols");
    uint64_t stabs = 0;
    bool has_debug_map = false;
    for (uint64_t at = 0; at < table.size(); at += macho_.symbol_size()) {
      const Bytes entry = table.slice(at, macho_.symbol_size());
      const uint8_t type = entry.u8(4);
      if ((type & stab_bits) != 0) {
        ++stabs;
        has_debug_map |= type == object_file_stab;
      } else if (is_defined(entry)) {
        if (gives_exports || request_.wants_symbols() || request_.wants_constants() || request_.components() != nullptr)
          add_definition(entry, strings, gives_exports);
      } else if (gives_imports) {
        const uint16_t description = entry.u16(6);
        const int64_t ordinal = description >> 8;
        const bool is_named =
            ordinal > 0 && ordinal < 0xfe && is_loadable(binary_) && !binary_.macho()->is_flat_namespace;
        note_import(strings.at(entry.u32(0)), is_named ? ordinal : -1, (description & weak_reference) != 0);
      }
    }
    if (has_debug_map) binary_.macho()->debug_map_size = stabs * macho_.symbol_size();
    request_.release(table.view());
    request_.release(macho_.strings.view());
  }

  // A lookup in all images may end in this one, as for each weak definition. Those are not imports.
  void add_imports() {
    std::unordered_set<std::string_view> searched;
    for (const auto& [key, is_weak] : imports_) {
      if (key.second < 0) searched.insert(key.first);
    }
    for (const Symbol& symbol : binary_.exports) searched.erase(symbol.name);
    for (const auto& [key, is_weak] : imports_) {
      const auto& [name, ordinal] = key;
      if (ordinal < 0 && !searched.contains(name)) continue;
      names_.add(binary_.imports, {.name = name,
                                   .library = ordinal < 0 ? "" : library(ordinal),
                                   .binding = is_weak ? Binding::weak : Binding::strong});
    }
  }

 private:
  static constexpr uint8_t stab_bits = 0xe0;
  static constexpr uint8_t object_file_stab = 0x66;
  static constexpr uint16_t weak_reference = 0x40;
  static constexpr uint16_t weak_definition = 0x80;

  // Ordinals count the libraries from 1.
  std::string_view library(uint64_t ordinal) const {
    if (ordinal == 0 || ordinal > libraries_.size()) {
      malformed("a symbol comes from library {}, of {}", ordinal, libraries_.size());
    }
    return libraries_[ordinal - 1];
  }

  void add_export(std::string_view name, ByteCursor record) {
    enum : uint64_t { kind = 3, absolute = 2, weak = 4, reexport = 8 };
    const uint64_t flags = record.number();
    const uint64_t target = record.number();
    Symbol symbol{.name = without_underscore(name)};
    if ((flags & weak) != 0) symbol.binding = Binding::weak;
    if ((flags & reexport) != 0) {
      // Apple's linker writes this for a listed export that nothing defines. dyld loads the file, and never finds it.
      if (target == 0 || target > libraries_.size()) return;
      symbol.library = library(target);
    } else if (const auto after = sections_.upper_bound(target); after != sections_.begin()) {
      if ((flags & kind) != absolute) symbol.type = type_in(*std::prev(after)->second);
    }
    if ((flags & ~weak) == 0) {
      symbol.address = macho_.base + target;
      note_getter(symbol.name, symbol.address, request_, binary_);
    }
    check_count(binary_.exports.size() + 1, "exports");
    names_.add(binary_.exports, symbol);
  }

  // Ordinal 0 is this image, and a negative one names no library. An import is weak only if each use of it is.
  void note_import(std::string_view name, int64_t ordinal, bool is_weak) {
    if (ordinal == 0) return;
    budget_.spend(entry_cost + name.size());
    const auto [entry, is_new] = imports_.try_emplace({without_underscore(name), ordinal}, true);
    entry->second &= is_weak;
    if (is_new) budget_.hold(2 * entry_cost);
  }

  // An undefined symbol with a value is a common one, whose value is its size.
  bool is_defined(Bytes entry) const {
    const uint8_t place = entry.u8(4) & 0xe;
    constexpr uint8_t prebound = 0xc;
    return place == 0 ? macho_.word(entry, 8) != 0 : place != prebound;
  }

  void add_definition(Bytes entry, StringTable& strings, bool gives_exports) {
    const std::string_view name = without_underscore(strings.at(entry.u32(0)));
    const bool is_external = (entry.u8(4) & 1) != 0;
    const bool is_exported = gives_exports && is_external && (entry.u8(4) & 0x10) == 0;
    const bool is_wanted = request_.wants_symbol(name);
    if (macho_.is_64 && entry.u8(5) != 0) note_getter(name, entry.u64(8), request_, binary_);
    const size_t section = entry.u8(5);
    const SymbolType type =
        section > 0 && section <= macho_.sections.size() ? type_in(macho_.sections[section - 1]) : SymbolType::other;
    if (section > 0) request_.note_definition(name, macho_.word(entry, 8), type == SymbolType::function);
    if (name.empty() || (!is_exported && !is_wanted)) return;
    Symbol symbol{.name = name, .address = macho_.word(entry, 8), .type = type};
    if ((entry.u16(6) & weak_definition) != 0) symbol.binding = Binding::weak;
    if (!is_external) symbol.binding = Binding::local;
    if (is_exported) names_.add(binary_.exports, symbol);
    if (is_wanted) names_.add(binary_.symbols, symbol);
  }

  const MachOFile& macho_;
  const Request& request_;
  Binary& binary_;

  Budget& budget_;
  Names names_;
  std::vector<std::string_view> libraries_;
  std::map<uint64_t, const MachOSection*> sections_;              // by distance from the header
  std::map<std::pair<std::string_view, int64_t>, bool> imports_;  // by name and ordinal: whether it is weak
};

}  // namespace

void read_macho_symbols(const MachOFile& macho, const Request& request, Binary& binary) {
  SymbolReader reader(macho, request, binary);
  if (macho.export_trie) reader.read_export_trie(*macho.export_trie);
  if (macho.chained_fixups && macho.chained_fixups->size() > 0) reader.read_chained_imports(*macho.chained_fixups);
  for (const Bytes program : macho.bind_programs) reader.read_bind_program(program);
  if (macho.symbols) reader.read_symbol_table(*macho.symbols);
  reader.add_imports();
}

}  // namespace wheelgate
