// A Mach-O file is a header, a list of load commands, and the segments that those describe.

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.h"
#include "binary/formats.h"
#include "binary/macho_file.h"

namespace wheelgate {
namespace {

using namespace std::string_view_literals;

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

Section::Role role_of(const MachOSection& section) {
  if (is_gpu_section(section.name)) return Section::Role::gpu;
  if (section.segment == "__DWARF") return Section::Role::debug;
  if (is_code(section)) return Section::Role::code;
  constexpr std::array tables{"__eh_frame"sv, "__unwind_info"sv, "__gcc_except_tab"sv, "__got"sv, "__la_symbol_ptr"sv};
  return section.segment == "__LLVM" || std::ranges::contains(tables, section.name) ? Section::Role::other
                                                                                    : Section::Role::data;
}

void add_sections(const MachOFile& macho, Binary& binary) {
  for (const MachOSegment& segment : binary.macho()->segments) {
    if (segment.size > 0) macho.bytes.slice(segment.offset, segment.size, text("segment {}", segment.name));
  }
  for (const MachOSection& section : macho.sections) {
    // Zero-filled sections, and in a dSYM all that was left behind, have no offset.
    const bool is_stored = section.offset != 0 && !is_zero_fill(section);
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

Machine macho_machine(uint32_t cpu_type) {
  // clang-format off
  switch (cpu_type) {
    case 7: return Machine::i686;
    case 12: return Machine::arm;
    case 18: return Machine::ppc;
    case 0x1000007: return Machine::x86_64;
    case 0x100000c: return Machine::aarch64;
    case 0x1000012: return Machine::ppc64;
    case 0x200000c: return Machine::arm64_32;
    default: return Machine::unknown;
  }
  // clang-format on
}

bool is_code(const MachOSection& section) { return (section.flags & 0x80000400) != 0; }

bool is_zero_fill(const MachOSection& section) {
  const uint32_t type = section.flags & 0xff;
  return type == 0x1 || type == 0xc || type == 0x12;
}

Code read_macho(std::string_view file, const Request& request) {
  const std::endian order = file.starts_with("\xfe") ? std::endian::big : std::endian::little;
  const Bytes header = Bytes(file, order).slice(0, 28, "the Mach-O header");
  MachOFile macho{.bytes = Bytes(file, order), .is_64 = header.u32(0) == 0xfeedfacf};
  Binary binary{.details = MachODetails(),
                .kind = kind_of(header.u32(12)),
                .machine = macho_machine(header.u32(4)),
                .bits = macho.is_64 ? 64 : 32};
  if (binary.machine == Machine::unknown) return {.content = Content::foreign_code};
  constexpr uint32_t two_level_flag = 0x80;
  binary.macho()->is_flat_namespace = is_loadable(binary) && (header.u32(24) & two_level_flag) == 0;
  enum : uint32_t { executable_stack_flag = 0x20000, pie_flag = 0x200000 };
  binary.protections = {.random_address = binary.kind == BinaryKind::library || (header.u32(24) & pie_flag) != 0,
                        .no_execute = (header.u32(24) & executable_stack_flag) == 0};
  read_load_commands(macho, binary, request.budget());
  enum : uint32_t { dylib = 6, bundle = 8 };
  binary.macho()->is_bundle = header.u32(12) == bundle;
  if (header.u32(12) == dylib && !binary.macho()->has_install_name) malformed("it is a dylib with no install name");
  if (is_loadable(binary) && binary.macho()->segments.empty()) malformed("it has no segment to load");
  add_sections(macho, binary);
  read_macho_symbols(macho, request, binary);
  if (request.wants_extents()) find_local_symbols(macho, request, binary);
  check_signature(macho, request, *binary.macho());
  if (wants_decoding(binary, request)) decode_code(file, outline_macho_code(macho, request.budget()), request, binary);
  return finish(std::move(binary), file, request);
}

}  // namespace wheelgate
