// A Mach-O file is a header and a list of load commands, each (type, size, body). Some describe the image; others
// point at tables in its last segment. A fat file is a big-endian list of such files, one slice for each machine.

#include <algorithm>

#include "base/text.h"
#include "binary/formats.h"
#include "binary/macho_file.h"

namespace wheelgate {
namespace {

using namespace std::string_view_literals;

// Without the bit that marks a command which the loader must understand.
enum class Command : uint32_t {
  segment = 0x1,
  symbols = 0x2,
  load_dylib = 0xc,
  id_dylib = 0xd,
  weak_dylib = 0x18,
  segment_64 = 0x19,
  rpath = 0x1c,
  signature = 0x1d,
  reexport_dylib = 0x1f,
  lazy_dylib = 0x20,
  dyld_info = 0x22,
  upward_dylib = 0x23,
  minimum_macos = 0x24,
  minimum_ios = 0x25,
  minimum_tvos = 0x2f,
  minimum_watchos = 0x30,
  build_version = 0x32,
  export_trie = 0x33,
  chained_fixups = 0x34,
};

constexpr uint64_t most_command_bytes = 16 << 20;
constexpr uint64_t most_commands = 4096;

// Empty for a GPU.
std::string_view machine_name(uint32_t cpu_type) {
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

// Notes the tables that a command points at. True for one that describes the image, whose counts are then sound.
bool survey(Bytes command, MachOFile& macho) {
  const Command type{command.u32(0) & 0x7fffffff};
  switch (type) {
    case Command::segment:
    case Command::segment_64:
      if ((type == Command::segment_64) != macho.is_64) malformed("it mixes 32-bit and 64-bit segments");
      command.table(macho.is_64 ? 72 : 56, command.u32(macho.is_64 ? 64 : 48), macho.is_64 ? 80 : 68, "a section list");
      return true;
    case Command::load_dylib:
    case Command::id_dylib:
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
      macho.symbols = table_at(macho, command, 8, "the symbol table", macho.symbol_size());
      macho.strings = table_at(macho, command, 16, "the string table");
      break;
    case Command::dyld_info:
      macho.bind_programs = {table_at(macho, command, 16, "the binds"), table_at(macho, command, 32, "the lazy binds")};
      macho.export_trie = table_at(macho, command, 40, "the export trie");
      break;
    case Command::export_trie:
      macho.export_trie = table_at(macho, command, 8, "the export trie");
      break;
    case Command::chained_fixups:
      macho.chained_fixups = table_at(macho, command, 8, "the chained fixups");
      break;
    case Command::signature:
      macho.signature = table_at(macho, command, 8, "the code signature");
      break;
  }
  return false;
}

// A file of its own, with the slice's header and those commands that describe the image.
std::string cut_down(MachOFile& macho, std::endian order) {
  const Bytes header = macho.bytes.slice(0, macho.is_64 ? 32 : 28, "the Mach-O header");
  Bytes rest = macho.bytes.slice(header.size(), header.u32(20), "the list of load commands");
  if (rest.size() > most_command_bytes) fail(ErrorKind::limit, "its load commands take {}", format_size(rest.size()));
  std::string image(header.view());
  uint32_t kept = 0;
  for (uint32_t i = 0; i < header.u32(16); ++i) {
    const Bytes command = rest.slice(0, rest.slice(0, 8, "a load command").u32(4), "a load command");
    if (command.size() < 8) malformed("load command {} claims a size of {} bytes", i, command.size());
    rest = rest.from(command.size());
    if (!survey(command, macho)) continue;
    if (++kept > most_commands) fail(ErrorKind::limit, "it has over {} load commands", most_commands);
    image += command.view();
  }
  const auto write = [&](size_t at, uint32_t value) {
    if (order != std::endian::native) value = std::byteswap(value);
    std::memcpy(&image[at], &value, sizeof value);
  };
  write(16, kept);
  write(20, image.size() - header.size());
  return image;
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
  for (const MachOSegment& segment : macho.layout.segments) {
    if (segment.size > 0) macho.bytes.slice(segment.offset, segment.size, text("segment {}", segment.name));
  }
  for (const MachOSection& section : macho.layout.sections) {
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

bool is_thin(std::string_view file) {
  return std::ranges::any_of(thin_macho_magics, [&](std::string_view magic) { return file.starts_with(magic); });
}

void add_slice(std::string_view slice, uint32_t cpu_type, const Request& request, Code& code) {
  if (slice.starts_with("!<arch>\n")) {
    if (code.content != Content::binary) code.content = Content::static_archive;
  } else if (is_thin(slice)) {
    for (Binary& binary : read_macho(slice, request).binaries) {
      code.content = Content::binary;
      code.binaries.push_back(std::move(binary));
    }
  } else if (!machine_name(cpu_type).empty() && !is_bitcode(slice)) {
    malformed("its {} slice is not a Mach-O file", machine_name(cpu_type));
  }
}

}  // namespace

bool is_code(const MachOSection& section) { return (section.flags & 0x80000400) != 0; }

Code read_macho(std::string_view file, const Request& request) {
  const std::endian order = file.starts_with("\xfe") ? std::endian::big : std::endian::little;
  const Bytes header = Bytes(file, order).slice(0, 28, "the Mach-O header");
  MachOFile macho{.bytes = Bytes(file, order), .is_64 = header.u32(0) == 0xfeedfacf};
  Binary binary{.format = BinaryFormat::macho,
                .kind = kind_of(header.u32(12)),
                .machine = std::string(machine_name(header.u32(4))),
                .bits = macho.is_64 ? 64 : 32};
  if (binary.machine.empty()) return {.content = Content::foreign_code};
  constexpr uint32_t two_level_flag = 0x80;
  binary.macho.is_flat_namespace = is_loadable(binary) && (header.u32(24) & two_level_flag) == 0;
  macho.layout = decode_load_commands(cut_down(macho, order), binary);
  if (is_loadable(binary) && macho.layout.segments.empty()) malformed("it has no segment to load");
  add_sections(macho, binary);
  read_macho_symbols(macho, request, binary);
  check_signature(macho, request, binary.macho);
  return finish(std::move(binary), file, request);
}

Code read_fat(std::string_view file, const Request& request) {
  const Bytes bytes(file, std::endian::big);
  const uint32_t count = bytes.slice(0, 8, "the fat header").u32(4);
  // A Java class has the same magic, and then its version, which began at 45.
  constexpr uint32_t first_java_version = 45;
  if (count >= first_java_version) return {.content = Content::foreign_code};
  if (count == 0) return {};
  const bool is_64 = bytes.u32(0) == 0xcafebabf;
  const uint64_t entry_size = is_64 ? 32 : 20;
  const Bytes table = bytes.table(8, count, entry_size, "the list of slices");
  Code code{.content = Content::foreign_code};
  uint64_t total = 0;
  for (uint64_t at = 0; at < table.size(); at += entry_size) {
    const Bytes slice = is_64 ? bytes.slice(table.u64(at + 8), table.u64(at + 16), "a slice")
                              : bytes.slice(table.u32(at + 8), table.u32(at + 12), "a slice");
    total += slice.size();
    if (total > bytes.size()) malformed("its slices overlap");
    add_slice(slice.view(), table.u32(at), request, code);
  }
  return code;
}

}  // namespace wheelgate
