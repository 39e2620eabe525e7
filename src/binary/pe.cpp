// What a PE file's headers and tables say about it.

#include <algorithm>

#include <ranges>
#include "base/text.h"
#include "binary/code_outline.h"
#include "binary/constants.h"
#include "binary/formats.h"
#include "binary/names.h"
#include "binary/pe_file.h"
#include "binary/pe_records.h"

namespace wheelgate {
namespace {

using namespace std::string_view_literals;

constexpr uint64_t dos_header_size = 64;

// Empty for what Windows does not load, such as .NET code compiled ahead of time for Linux.
Machine machine_name(uint16_t machine) {
  // clang-format off
  switch (machine) {
    case 0x14c: return Machine::i686;
    case 0x1c0: case 0x1c2: case 0x1c4: return Machine::arm;
    case 0x200: return Machine::ia64;
    case 0x8664: return Machine::x86_64;
    case 0xaa64: return Machine::aarch64;
    default: return Machine::unknown;
  }
  // clang-format on
}

// For a file that starts with "MZ" and has no PE header where it says.
Code without_pe_header(Bytes bytes) {
  const std::string_view head = bytes.view().substr(0, dos_header_size);
  // The DOS headers that Microsoft's and GNU's linkers write, and LLVM's.
  if (head.starts_with("MZ\x90\0\3\0"sv) || head.starts_with("MZx\0\1\0"sv)) {
    const Bytes found = bytes.slice(bytes.slice(0, dos_header_size, "the DOS header").u32(60), 4, "the PE header");
    const bool is_older = std::ranges::contains(std::array{"NE"sv, "LE"sv, "LX"sv}, found.view().substr(0, 2));
    if (!is_older) malformed("its PE header is missing");
  }
  const bool is_dos_program = head.size() >= 28 && bytes.u16(2) < 512;
  return {.content = is_dos_program ? Content::foreign_code : Content::none};
}

std::string ordinal_name(uint16_t ordinal) { return text("#{}", ordinal); }

class ImportReader {
 public:
  ImportReader(const PeFile& pe, Binary& binary, Names& names, Budget& budget)
      : pe_(pe), binary_(binary), names_(names), budget_(budget), strings_(pe.bytes, budget) {}

  // One entry for each DLL, up to one with no name.
  void read_table(LibraryKind kind) {
    const bool is_delayed = kind == LibraryKind::delay;
    const uint32_t address = pe_.address_of(is_delayed ? PeDirectory::delay_imports : PeDirectory::imports);
    if (address == 0) return;
    for (Bytes rest = pe_.at_address(address, "the import table");;) {
      const Bytes entry = rest.slice(0, is_delayed ? 32 : 20, "the import table");
      // Visual C++ 6 wrote absolute addresses in delay imports, and left the first flag clear.
      const uint32_t base = is_delayed && !pe_.is_64 && (entry.u32(0) & 1) == 0 ? pe_.optional.u32(28) : 0;
      const uint32_t name = entry.u32(is_delayed ? 4 : 12);
      if (name == 0) return;
      const std::string_view library = names_.keep(name_at(name - base, 0));
      budget_.hold(entry_cost + library.size());
      binary_.libraries.push_back({std::string(library), kind});
      const uint32_t list = entry.u32(!is_delayed && entry.u32(0) != 0 ? 0 : 16);
      if (list != 0) read_list(pe_.at_address(list - base, "a list of imports"), library, base);
      rest = rest.from(entry.size());
    }
  }

 private:
  // Words up to a 0: each an ordinal, marked by its top bit, or the address of a two-byte hint and a name.
  void read_list(Bytes list, std::string_view library, uint32_t base) {
    const uint64_t size = pe_.is_64 ? 8 : 4;
    for (uint64_t at = 0;; at += size) {
      const uint64_t entry = pe_.is_64 ? list.u64(at) : list.u32(at);
      if (entry == 0) return;
      const bool is_ordinal = entry >> (8 * size - 1) != 0;
      const uint16_t ordinal = is_ordinal ? entry : 0;
      const std::string number = is_ordinal ? ordinal_name(ordinal) : "";
      const std::string_view name = is_ordinal ? number : name_at(static_cast<uint32_t>(entry) - base, 2);
      check_count(binary_.imports.size() + 1, "imports");
      names_.add(binary_.imports, {.name = name, .library = library, .ordinal = ordinal});
    }
  }

  std::string_view name_at(uint32_t address, uint64_t skipped) {
    return strings_.at(pe_.offset_of(address, "an import's name") + skipped);
  }

  const PeFile& pe_;
  Binary& binary_;
  Names& names_;
  Budget& budget_;
  StringTable strings_;
};

SymbolType type_in(const PeSection* section) {
  if (section == nullptr) return SymbolType::other;
  return section->is_executable ? SymbolType::function : SymbolType::data;
}

// The export table has three lists: addresses by ordinal, names, and for each name its place among the addresses. An
// address within the table is that of a forwarder, "DLL.name".
void read_exports(const PeFile& pe, const Request& request, Binary& binary, Names& names) {
  const uint32_t start = pe.address_of(PeDirectory::exports);
  if (start == 0) return;
  const Bytes header = pe.at_address(start, "the export table").slice(0, 40, "the export table");
  const auto list = [&](uint64_t count, uint64_t at, uint64_t entry_size) {
    constexpr std::string_view what = "a list of exports";
    return count == 0 ? Bytes() : pe.at_address(header.u32(at), what).table(0, count, entry_size, what);
  };
  const Bytes addresses = list(header.u32(20), 28, 4);
  const Bytes spellings = list(header.u32(24), 32, 4);
  const Bytes places = list(header.u32(24), 36, 2);
  check_count(std::max(header.u32(20), header.u32(24)), "exports");
  StringTable strings(pe.bytes, request.budget());
  // The loader never reads the DLL's name.
  if (const auto offset = pe.find_offset(header.u32(12))) binary.soname = strings.at(*offset);

  const auto add = [&](uint64_t place, std::string_view name) {
    const uint32_t address = addresses.u32(4 * place);
    if (address == 0) return;
    const auto ordinal = static_cast<uint16_t>(header.u32(16) + place);
    const std::string number = name.empty() ? ordinal_name(ordinal) : "";
    Symbol symbol{.name = name.empty() ? number : name, .ordinal = ordinal};
    if (address >= start && address - start < pe.size_of(PeDirectory::exports)) {
      symbol.library = names.keep(strings.at(pe.offset_of(address, "a forwarder")));
    } else {
      symbol.type = type_in(pe.section_at(address));
      symbol.address = address;
      note_getter(name, address, request, binary);
    }
    names.add(binary.exports, symbol);
  };
  std::vector<bool> is_named(addresses.size() / 4);
  for (uint64_t i = 0; i < header.u32(24); ++i) {
    const uint16_t place = places.u16(2 * i);
    if (place >= is_named.size()) malformed("an export's name belongs to no address");
    is_named[place] = true;
    add(place, strings.at(pe.offset_of(spellings.u32(4 * i), "an export's name")));
  }
  for (uint64_t place = 0; place < is_named.size(); ++place) {
    if (!is_named[place]) add(place, "");
  }
}

// An entry holds a name of up to eight characters or the offset of a longer one, and may be followed by extra ones.
void read_symbols(const PeFile& pe, const Request& request, Binary& binary, Names& names) {
  enum : uint8_t { external = 2, local = 3 };
  StringTable strings(pe.strings, request.budget());
  check_count(pe.symbols.size() / PeFile::symbol_size, "symbols");
  for (uint64_t at = 0; at < pe.symbols.size(); at += PeFile::symbol_size * (1 + pe.symbols.u8(at + 17))) {
    const Bytes entry = pe.symbols.slice(at, PeFile::symbol_size);
    const size_t section = entry.u16(12);
    const uint8_t storage = entry.u8(16);
    if (section == 0 || section > pe.sections.size() || (storage != external && storage != local)) continue;
    std::string_view name = entry.u32(0) == 0 ? strings.at(entry.u32(4)) : entry.view().substr(0, 8);
    name = name.substr(0, name.find('\0'));
    // 32-bit x86 puts an underscore before each name, except in the export table.
    if (binary.machine == Machine::i686 && name.starts_with('_')) name.remove_prefix(1);
    if (name.empty() || name.starts_with('.')) continue;
    const uint64_t address = uint64_t{pe.sections[section - 1].address} + entry.u32(8);
    note_getter(name, address, request, binary);
    // MinGW's stub for an imported function is such a symbol too, which the analysis tells by the import.
    request.note_definition(name, address, pe.sections[section - 1].is_executable);
    if (!request.wants_symbol(name)) continue;
    names.add(binary.symbols, {.name = name,
                               .binding = storage == external ? Binding::strong : Binding::local,
                               .type = type_in(&pe.sections[section - 1])});
  }
}

Section::Role role_of(const PeSection& section) {
  if (is_gpu_section(section.name)) return Section::Role::gpu;
  if (section.name.starts_with(".debug") || section.name.starts_with(".zdebug")) return Section::Role::debug;
  if (section.is_executable) return Section::Role::code;
  constexpr std::array tables{".pdata"sv, ".xdata"sv, ".reloc"sv, ".idata"sv, ".edata"sv, ".eh_frame"sv};
  return std::ranges::contains(tables, section.name) ? Section::Role::other : Section::Role::data;
}

bool is_any_cpu(const PeFile& pe, const Binary& binary) {
  enum : uint32_t { only_il = 1, needs_32_bits = 2, prefers_32_bits = 0x20000 };
  if (binary.machine != Machine::i686 || pe.address_of(PeDirectory::clr) == 0) return false;
  const uint32_t flags = pe.at_address(pe.address_of(PeDirectory::clr), "the .NET header").u32(16);
  return (flags & only_il) != 0 && (flags & (needs_32_bits | prefers_32_bits)) != needs_32_bits;
}

// A field of the load configuration, which starts with its own size; zero if it ends before the field.
template <typename Field>
Field configured(const PeFile& pe, uint64_t offset) {
  if (pe.address_of(PeDirectory::load_config) == 0) return 0;
  const Bytes config = pe.at_address(pe.address_of(PeDirectory::load_config), "the load configuration");
  return config.u32(0) >= offset + sizeof(Field) ? config.read<Field>(offset) : 0;
}

// For x86-64, the exception table has each function's start, its end and its unwind record, in order.
CodeOutline outline_code(const PeFile& pe) {
  constexpr uint32_t entry_size = 12;
  const std::optional<uint64_t> offset = pe.find_offset(pe.address_of(PeDirectory::exceptions));
  const uint64_t size = offset ? pe.size_of(PeDirectory::exceptions) : 0;
  const Bytes table = offset && pe.bytes.holds(*offset, size) ? pe.bytes.slice(*offset, size) : Bytes();
  return {.function_at = [table](uint64_t address) -> std::optional<FunctionRange> {
            const auto entries = std::views::iota(uint32_t{0}, static_cast<uint32_t>(table.size() / entry_size));
            const auto after =
                std::ranges::partition_point(entries, [&](uint64_t i) { return table.u32(i * entry_size) <= address; });
            if (after == entries.begin()) return std::nullopt;
            const Bytes entry = table.from(uint64_t{*(after - 1)} * entry_size);
            if (address < entry.u32(0) || address >= entry.u32(4)) return std::nullopt;
            return FunctionRange{entry.u32(0), entry.u32(4)};
          },
          .has_pieces = true};
}

Protections protections_of(const PeFile& pe) {
  enum : uint16_t { high_entropy = 0x20, dynamic_base = 0x40, nx_compatible = 0x100, guard_cf = 0x4000 };
  const auto has = [&](uint16_t flag) { return (pe.dll_characteristics() & flag) != 0; };
  const bool lacks_relocations = (pe.coff.u16(18) & 1) != 0;
  return {.random_address = has(dynamic_base) && !lacks_relocations,
          .high_entropy_address = has(high_entropy),
          .control_flow_guard = has(guard_cf),
          // A 64-bit process always has it.
          .no_execute = pe.is_64 || has(nx_compatible)};
}

BinaryKind kind_of(const PeFile& pe, const Binary& binary) {
  const bool is_driver = pe.optional.u16(68) == 1;
  const bool is_only_resources = binary.exports.empty() && std::ranges::none_of(pe.sections, &PeSection::is_executable);
  if (is_driver || is_only_resources) return BinaryKind::other;
  return (pe.coff.u16(18) & 0x2000) != 0 ? BinaryKind::library : BinaryKind::executable;
}

}  // namespace

Code read_pe(std::string_view file, const Request& request) {
  const Bytes bytes = Bytes(file).guarded_by(request.omitted());
  const uint64_t start = bytes.holds(0, dos_header_size) ? bytes.u32(60) : bytes.size();
  if (!bytes.holds(start, 4) || bytes.u32(start) != 0x4550) return without_pe_header(bytes);
  const Machine machine = machine_name(bytes.slice(start + 4, 2, "the COFF header").u16(0));
  if (machine == Machine::unknown) return {.content = Content::foreign_code};
  const PeFile pe = read_pe_headers(bytes, start, request.budget());
  const bool is_firmware = pe.optional.u16(68) >= 10 && pe.optional.u16(68) <= 13;
  if (is_firmware) return {.content = Content::foreign_code};

  Binary binary{.details = PeDetails(), .machine = machine, .bits = pe.is_64 ? 64 : 32};
  *binary.pe() = {.linker_version = {pe.optional.u8(2), pe.optional.u8(3)},
                  .is_managed = pe.address_of(PeDirectory::clr) != 0,
                  .is_any_cpu = is_any_cpu(pe, binary),
                  // ARM64EC and ARM64X files point at CHPE metadata.
                  .is_hybrid = pe.is_64 && configured<uint64_t>(pe, 0xc8) != 0,
                  .dependent_load_flags = configured<uint16_t>(pe, pe.is_64 ? 0x4e : 0x36)};
  for (const PeSection& section : pe.sections) {
    binary.sections.push_back({section.name, section.offset, section.size, role_of(section), section.address});
  }
  Names names(binary, request.budget());
  ImportReader imports(pe, binary, names, request.budget());
  imports.read_table(LibraryKind::needed);
  imports.read_table(LibraryKind::delay);
  read_exports(pe, request, binary, names);
  if (request.wants_symbols() || request.wants_constants() || request.components() != nullptr)
    read_symbols(pe, request, binary, names);
  if (request.wants_extents() && pe.symbols.size() > 0)
    binary.extents.push_back({.offset = pe.coff.u32(8), .size = pe.symbols.size() + pe.strings.size()});
  binary.kind = kind_of(pe, binary);
  binary.protections = protections_of(pe);
  if (pe.address_of(PeDirectory::certificates) != 0 && pe.size_of(PeDirectory::certificates) != 0)
    binary.pe()->authenticode.state = Authenticode::State::unchecked;
  read_pe_records(pe, request, *binary.pe());
  // Managed code is not the processor's, and the unwind table for Arm has another form.
  if (wants_decoding(binary, request) && machine == Machine::x86_64 && !binary.pe()->is_managed)
    decode_code(file, outline_code(pe), request, binary);
  return finish(std::move(binary), file, request);
}

}  // namespace wheelgate
