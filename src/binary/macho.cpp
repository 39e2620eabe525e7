// A Mach-O file is a header and a list of load commands, each (type, size, body). Some describe the image; others
// point at tables in its last segment.

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "binary/formats.h"
#include "binary/lief.h"
#include "binary/macho_file.h"

namespace wheelgate {
namespace {

using namespace std::string_view_literals;

// The top bit marks a command that the loader must understand.
enum class Command : uint32_t {
  segment = 0x1,
  symbols = 0x2,
  load_dylib = 0xc,
  id_dylib = 0xd,
  weak_dylib = 0x80000018,
  segment_64 = 0x19,
  rpath = 0x8000001c,
  signature = 0x1d,
  reexport_dylib = 0x8000001f,
  lazy_dylib = 0x20,
  dyld_info = 0x22,
  only_dyld_info = 0x80000022,
  upward_dylib = 0x80000023,
  minimum_macos = 0x24,
  minimum_ios = 0x25,
  entry_point = 0x80000028,
  minimum_tvos = 0x2f,
  minimum_watchos = 0x30,
  build_version = 0x32,
  export_trie = 0x80000033,
  chained_fixups = 0x80000034,
  fileset_entry = 0x80000035,
};

BinaryKind kind_of(uint32_t file_type) {
  // clang-format off
  switch (file_type) {
    case 1: return BinaryKind::object;
    case 2: return BinaryKind::executable;
    case 6: case 8: return BinaryKind::library;
    case 10: return BinaryKind::debug;
    default: return BinaryKind::other;
  }
  // clang-format on
}

// The table whose offset and count stand at `at` in a command.
Bytes table_at(const MachOFile& macho, Bytes command, uint64_t at, std::string_view what, uint64_t entry_size = 1) {
  const uint64_t count = command.u32(at + 4);
  return count == 0 ? Bytes() : macho.bytes.table(command.u32(at), count, entry_size, what);
}

void check_name(Bytes command, uint64_t fixed_size) {
  if (command.u32(8) < fixed_size) malformed("a load command's name overlaps its fields");
  command.c_string(command.u32(8));
}

std::string fixed_name(Bytes from, uint64_t at) {
  const std::string_view name = from.slice(at, 16).view();
  return std::string(name.substr(0, name.find('\0')));
}

void add_segment(Bytes command, MachOFile& macho, Budget& budget) {
  const uint64_t w = macho.is_64 ? 8 : 4;
  const uint64_t entry_size = macho.is_64 ? 80 : 68;
  const Bytes list = command.table(40 + 4 * w, command.u32(32 + 4 * w), entry_size, "a section list");
  budget.hold(entry_cost + 3 * list.size());
  macho.segments.push_back({.name = fixed_name(command, 8),
                            .address = macho.word(command, 24),
                            .offset = macho.word(command, 24 + 2 * w),
                            .size = macho.word(command, 24 + 3 * w)});
  for (uint64_t at = 0; at < list.size(); at += entry_size) {
    macho.sections.push_back({.segment = fixed_name(list, at + 16),
                              .name = fixed_name(list, at),
                              .address = macho.word(list, at + 32),
                              .offset = list.u32(at + 32 + 2 * w),
                              .size = macho.word(list, at + 32 + w),
                              .flags = list.u32(at + 48 + 2 * w)});
  }
}

// Notes segments and the tables that a command points at. True for one that LIEF is to decode, which is then sound.
bool survey(Bytes command, MachOFile& macho, Budget& budget) {
  const Command type{command.u32(0)};
  const auto check_single = [&](bool is_seen) {
    if (is_seen) malformed("it has a second load command of type {:#x}", command.u32(0));
  };
  switch (type) {
    case Command::segment:
    case Command::segment_64:
      if ((type == Command::segment_64) != macho.is_64) malformed("it mixes 32-bit and 64-bit segments");
      add_segment(command, macho, budget);
      break;
    case Command::id_dylib:
      check_single(std::exchange(macho.has_install_name, true));
      [[fallthrough]];
    case Command::load_dylib:
    case Command::weak_dylib:
    case Command::reexport_dylib:
    case Command::lazy_dylib:
    case Command::upward_dylib:
      check_name(command, 24);
      return true;
    case Command::rpath:
      check_name(command, 12);
      return true;
    case Command::minimum_macos:
    case Command::minimum_ios:
    case Command::minimum_tvos:
    case Command::minimum_watchos:
      command.slice(0, 16, "the minimum version");
      return true;
    case Command::build_version:
      command.table(24, command.u32(20), 8, "the list of build tools");
      return true;
    case Command::symbols:
      check_single(macho.symbols.has_value());
      macho.symbols = table_at(macho, command, 8, "the symbol table", macho.symbol_size());
      macho.strings = table_at(macho, command, 16, "the string table");
      break;
    case Command::dyld_info:
    case Command::only_dyld_info:
      check_single(!macho.bind_programs.empty());
      macho.bind_programs = {table_at(macho, command, 16, "the binds"), table_at(macho, command, 32, "the lazy binds")};
      macho.older_export_trie = table_at(macho, command, 40, "the export trie");
      break;
    case Command::export_trie:
      check_single(macho.export_trie.has_value());
      macho.export_trie = table_at(macho, command, 8, "the export trie");
      break;
    case Command::chained_fixups:
      check_single(macho.chained_fixups.has_value());
      macho.chained_fixups = table_at(macho, command, 8, "the chained fixups");
      break;
    case Command::signature:
      check_single(macho.signature.has_value());
      macho.signature = table_at(macho, command, 8, "the code signature");
      break;
    case Command::entry_point:
    case Command::fileset_entry:
      break;
    default:
      if (command.u32(0) >> 31 != 0) malformed("it needs the unknown load command {:#x}", command.u32(0));
  }
  return false;
}

void read_load_commands(MachOFile& macho, Binary& binary, Budget& budget) {
  const Bytes header = macho.bytes.slice(0, macho.is_64 ? 32 : 28, "the Mach-O header");
  Bytes rest = macho.bytes.slice(header.size(), header.u32(20), "the list of load commands");
  std::vector<std::string_view> described;
  for (uint32_t i = 0; i < header.u32(16); ++i) {
    const Bytes command = rest.slice(0, rest.slice(0, 8, "a load command").u32(4), "a load command");
    if (command.size() < 8) malformed("load command {} claims a size of {} bytes", i, command.size());
    rest = rest.from(command.size());
    if (!survey(command, macho, budget)) continue;
    // LIEF makes an object of each.
    budget.spend(16 * entry_cost + 2 * command.size());
    budget.hold(entry_cost + command.size());
    described.push_back(command.view());
  }
  if (!macho.export_trie) macho.export_trie = macho.older_export_trie;
  decode_load_commands(header.view(), described, binary);
}

Section::Role role_of(const MachOSection& section) {
  if (is_gpu_section(section.name)) return Section::Role::gpu;
  if (section.segment == "__DWARF") return Section::Role::debug;
  if (is_code(section)) return Section::Role::code;
  constexpr std::array tables{"__eh_frame"sv, "__unwind_info"sv, "__gcc_except_tab"sv, "__got"sv, "__la_symbol_ptr"sv};
  return section.segment == "__LLVM" || std::ranges::contains(tables, section.name) ? Section::Role::other
                                                                                    : Section::Role::data;
}

void add_sections(const MachOFile& macho, Binary& binary) {
  for (const MachOSegment& segment : macho.segments) {
    if (segment.size > 0) macho.bytes.slice(segment.offset, segment.size, text("segment {}", segment.name));
  }
  for (const MachOSection& section : macho.sections) {
    // Zero-filled sections, and in a dSYM all that was left behind, have no offset.
    const uint32_t type = section.flags & 0xff;
    const bool is_stored = section.offset != 0 && type != 0x1 && type != 0xc && type != 0x12;
    const uint64_t size = is_stored ? section.size : 0;
    if (size > 0) macho.bytes.slice(section.offset, size, text("section {}", section.name));
    binary.sections.push_back({section.name, section.offset, size, role_of(section), section.address});
  }
}

void check_signature(const MachOFile& macho, const Request& request, MachODetails& details) {
  using enum MachODetails::Signature;
  if (!macho.signature) return;
  details.signature = unchecked;
  if (!request.wants_signature()) return;
  details.signature_fault = signature_fault(macho, request);
  details.signature = details.signature_fault.empty() ? valid : invalid;
}

}  // namespace

std::string_view macho_machine(uint32_t cpu_type) {
  // clang-format off
  switch (cpu_type) {
    case 7: return "i686";
    case 12: return "arm";
    case 18: return "ppc";
    case 0x1000007: return "x86_64";
    case 0x100000c: return "aarch64";
    case 0x1000012: return "ppc64";
    case 0x200000c: return "arm64_32";
    default: return "";
  }
  // clang-format on
}

bool is_code(const MachOSection& section) { return (section.flags & 0x80000400) != 0; }

Code read_macho(std::string_view file, const Request& request) {
  const std::endian order = file.starts_with("\xfe") ? std::endian::big : std::endian::little;
  const Bytes header = Bytes(file, order).slice(0, 28, "the Mach-O header");
  MachOFile macho{.bytes = Bytes(file, order), .is_64 = header.u32(0) == 0xfeedfacf};
  Binary binary{.format = BinaryFormat::macho,
                .kind = kind_of(header.u32(12)),
                .machine = std::string(macho_machine(header.u32(4))),
                .bits = macho.is_64 ? 64 : 32};
  if (binary.machine.empty()) return {.content = Content::foreign_code};
  constexpr uint32_t two_level_flag = 0x80;
  binary.macho.is_flat_namespace = is_loadable(binary) && (header.u32(24) & two_level_flag) == 0;
  read_load_commands(macho, binary, request.budget());
  constexpr uint32_t dylib = 6;
  if (header.u32(12) == dylib && !macho.has_install_name) malformed("it is a dylib with no install name");
  if (is_loadable(binary) && macho.segments.empty()) malformed("it has no segment to load");
  add_sections(macho, binary);
  read_macho_symbols(macho, request, binary);
  check_signature(macho, request, binary.macho);
  return finish(std::move(binary), file, request);
}

}  // namespace wheelgate
