// The load commands of a Mach-O file, each (type, size, body). Some describe the image; others point at tables in its
// last segment.

#include <array>
#include <utility>

#include "base/text.h"
#include "binary/macho_file.h"

namespace wheelgate {
namespace {

using Command = MachOCommand;

DottedVersion version_of(uint32_t packed) {
  return DottedVersion{packed >> 16, packed >> 8 & 0xff, packed & 0xff}.resized((packed & 0xff) != 0 ? 3 : 2);
}

// A library for both macOS and Mac Catalyst states the two.
void set_platform(MachODetails& details, uint32_t number, uint32_t minimum, uint32_t sdk) {
  constexpr std::array names{"",
                             "macos",
                             "ios",
                             "tvos",
                             "watchos",
                             "bridgeos",
                             "maccatalyst",
                             "iossimulator",
                             "tvossimulator",
                             "watchossimulator",
                             "driverkit",
                             "visionos",
                             "visionossimulator"};
  if (details.platform == "macos") return;
  details.platform = number < names.size() ? names[number] : text("platform-{}", number);
  details.minimum_os = version_of(minimum);
  details.sdk = version_of(sdk);
}

// Before LC_BUILD_VERSION, a simulator's build differed from a device's by its machine alone.
uint32_t older_platform(Command type, const Binary& binary) {
  const bool is_simulator = binary.machine == Machine::x86_64 || binary.machine == Machine::i686;
  if (type == Command::minimum_ios) return is_simulator ? 7 : 2;
  if (type == Command::minimum_tvos) return is_simulator ? 8 : 3;
  if (type == Command::minimum_watchos) return is_simulator ? 9 : 4;
  return 1;
}

LibraryKind kind_of(Command type, Bytes command) {
  // Since Xcode 16 a marker in place of the time stamp says that flags follow, whatever the command.
  const bool has_flags = command.u32(12) == 0x1a741800 && command.u32(8) == 28;
  const uint32_t flags = has_flags ? command.u32(24) : 0;
  if (type == Command::weak_dylib || (flags & 1) != 0) return LibraryKind::weak;
  if (type == Command::reexport_dylib || (flags & 2) != 0) return LibraryKind::reexport;
  return type == Command::lazy_dylib ? LibraryKind::delay : LibraryKind::needed;
}

// The table whose offset and count stand at `at` in a command.
Bytes table_at(const MachOFile& macho, Bytes command, uint64_t at, std::string_view what, uint64_t entry_size = 1) {
  const uint64_t count = command.u32(at + 4);
  return count == 0 ? Bytes() : macho.bytes.table(command.u32(at), count, entry_size, what);
}

std::string name_in(Bytes command, uint64_t fixed_size, Budget& budget) {
  if (command.u32(8) < fixed_size) malformed("a load command's name overlaps its fields");
  // Each is looked for when the package is judged.
  budget.spend(16 * entry_cost + 2 * command.size());
  budget.hold(entry_cost + command.size());
  return std::string(command.c_string(command.u32(8)));
}

std::string fixed_name(Bytes from, uint64_t at) {
  const std::string_view name = from.slice(at, 16).view();
  return std::string(name.substr(0, name.find('\0')));
}

void note_oddities(const MachOSection& section, const MachOSegment& segment, MachODetails& details) {
  const auto note = [&](bool holds, std::string& first) {
    if (holds && first.empty()) first = text("{}/{}", section.segment, section.name);
  };
  note(is_zero_fill(section) && section.offset != 0, details.zero_fill_with_offset);
  // Go's linker leaves its debug information in a segment that is not mapped.
  const bool is_mapped = segment.memory_size > 0 || segment.protection != 0;
  const uint64_t distance = section.address - segment.address;
  note(is_mapped && (distance > segment.memory_size || section.size > segment.memory_size - distance),
       details.section_outside_segment);
}

void add_segment(Bytes command, MachOFile& macho, MachODetails& details, Budget& budget) {
  constexpr uint32_t read_only_flag = 0x10;
  const uint64_t w = macho.is_64 ? 8 : 4;
  const uint64_t entry_size = macho.is_64 ? 80 : 68;
  const Bytes list = command.table(40 + 4 * w, command.u32(32 + 4 * w), entry_size, "a section list");
  budget.hold(entry_cost + 3 * list.size());
  details.segments.push_back({.name = fixed_name(command, 8),
                              .address = macho.word(command, 24),
                              .offset = macho.word(command, 24 + 2 * w),
                              .size = macho.word(command, 24 + 3 * w),
                              .memory_size = macho.word(command, 24 + w),
                              .protection = command.u32(28 + 4 * w),
                              .is_read_only = (command.u32(36 + 4 * w) & read_only_flag) != 0});
  if (details.segments.back().name == "__TEXT") macho.base = details.segments.back().address;
  for (uint64_t at = 0; at < list.size(); at += entry_size) {
    macho.sections.push_back({.segment = fixed_name(list, at + 16),
                              .name = fixed_name(list, at),
                              .address = macho.word(list, at + 32),
                              .offset = list.u32(at + 32 + 2 * w),
                              .size = macho.word(list, at + 32 + w),
                              .flags = list.u32(at + 48 + 2 * w)});
    note_oddities(macho.sections.back(), details.segments.back(), details);
  }
}

void read_command(Bytes command, MachOFile& macho, Binary& binary, Budget& budget) {
  const Command type{command.u32(0)};
  const auto check_single = [&](bool is_seen) {
    if (is_seen) malformed("it has a second load command of type {:#x}", command.u32(0));
  };
  switch (type) {
    case Command::segment:
    case Command::segment_64:
      if ((type == Command::segment_64) != macho.is_64) malformed("it mixes 32-bit and 64-bit segments");
      add_segment(command, macho, *binary.macho(), budget);
      break;
    case Command::id_dylib:
      check_single(std::exchange(binary.macho()->has_install_name, true));
      binary.soname = name_in(command, 24, budget);
      break;
    case Command::load_dylib:
    case Command::weak_dylib:
    case Command::reexport_dylib:
    case Command::lazy_dylib:
    case Command::upward_dylib:
      binary.libraries.push_back({name_in(command, 24, budget), kind_of(type, command)});
      break;
    case Command::rpath:
      binary.search_paths.push_back({.path = name_in(command, 12, budget)});
      break;
    case Command::minimum_macos:
    case Command::minimum_ios:
    case Command::minimum_tvos:
    case Command::minimum_watchos:
      command.slice(0, 16, "the minimum version");
      set_platform(*binary.macho(), older_platform(type, binary), command.u32(8), command.u32(12));
      break;
    case Command::build_version:
      command.table(24, command.u32(20), 8, "the list of build tools");
      set_platform(*binary.macho(), command.u32(8), command.u32(12), command.u32(16));
      break;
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
      binary.macho()->has_chained_fixups = true;
      break;
    case Command::signature:
      check_single(macho.signature.has_value());
      macho.signature = table_at(macho, command, 8, "the code signature");
      break;
    case Command::uuid:
      ++binary.macho()->uuid_count;
      break;
    case Command::split_info:
      binary.macho()->has_split_info = true;
      break;
    case Command::function_starts:
      macho.function_starts = table_at(macho, command, 8, "the list of function starts");
      break;
    case Command::entry_point:
      macho.entry_offset = command.u64(8);
      break;
    case Command::fileset_entry:
      break;
    default:
      if (command.u32(0) >> 31 != 0) malformed("it needs the unknown load command {:#x}", command.u32(0));
  }
}

}  // namespace

void read_load_commands(MachOFile& macho, Binary& binary, Budget& budget) {
  const Bytes header = macho.bytes.slice(0, macho.is_64 ? 32 : 28, "the Mach-O header");
  Bytes rest = macho.bytes.slice(header.size(), header.u32(20), "the list of load commands");
  for (uint32_t i = 0; i < header.u32(16); ++i) {
    const Bytes command = rest.slice(0, rest.slice(0, 8, "a load command").u32(4), "a load command");
    if (command.size() < 8) malformed("load command {} claims a size of {} bytes", i, command.size());
    rest = rest.from(command.size());
    read_command(command, macho, binary, budget);
  }
  if (!macho.export_trie) macho.export_trie = macho.older_export_trie;
}

}  // namespace wheelgate
