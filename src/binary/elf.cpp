// What an ELF file's header, segments and sections say about it.

#include <algorithm>
#include <bit>

#include "binary/elf_file.h"
#include "binary/elf_symbols.h"
#include "binary/formats.h"

namespace wheelgate {
namespace {

// Empty for a machine that runs no operating system of its own: a GPU, BPF, a DSP or a microcontroller.
std::string_view machine_name(const ElfFile& elf) {
  const bool is_little = elf.bytes.u8(5) == 1;
  // clang-format off
  switch (elf.machine) {
    case 2: case 18: return "sparc";
    case 3: return "i686";
    case 4: return "m68k";
    case 8: return elf.is_64() ? (is_little ? "mips64el" : "mips64") : (is_little ? "mipsel" : "mips");
    case 15: return "hppa";
    case 20: return "ppc";
    case 21: return is_little ? "ppc64le" : "ppc64";
    case 22: return elf.is_64() ? "s390x" : "s390";
    case 40: return is_little ? "arm" : "armeb";
    case 42: return "sh";
    case 43: return "sparc64";
    case 50: return "ia64";
    case 62: return elf.is_64() ? "x86_64" : "x32";
    case 183: return is_little ? "aarch64" : "aarch64_be";
    case 243: return elf.is_64() ? "riscv64" : "riscv32";
    case 258: return elf.is_64() ? "loongarch64" : "loongarch32";
    case 0x9026: return "alpha";
    default: return "";
  }
  // clang-format on
}

Section::Role role_of(const ElfSection& section) {
  const std::string_view name = section.name;
  if (is_gpu_section(name)) return Section::Role::gpu;
  if (section.is_executable) return Section::Role::code;
  if (!section.is_loaded) {
    const bool is_debug = name.starts_with(".debug") || name.starts_with(".zdebug") || name.starts_with(".stab");
    if (is_debug || name == ".gdb_index") return Section::Role::debug;
    return name == ".comment" ? Section::Role::data : Section::Role::other;
  }
  const bool is_table = name.starts_with(".eh_frame") || name.starts_with(".got") || name == ".gcc_except_table";
  return section.type == ElfSection::bits && !is_table ? Section::Role::data : Section::Role::other;
}

// `objcopy --only-keep-debug` keeps the headers of the loaded sections, but the contents of notes alone.
bool is_split_debug(const ElfFile& elf) {
  const auto is_present = [](const ElfSection& section) {
    return section.is_loaded && section.size > 0 && section.type != ElfSection::note;
  };
  const auto is_evidence = [](const ElfSection& section) {
    return (section.is_executable && section.type == ElfSection::no_bits) || section.name.ends_with(".dwo");
  };
  return std::ranges::any_of(elf.sections, is_evidence) && std::ranges::none_of(elf.sections, is_present);
}

BinaryKind kind_of(const ElfFile& elf) {
  if (is_split_debug(elf)) return BinaryKind::debug;
  if (elf.type == ElfFile::relocatable) return BinaryKind::object;
  if (elf.type == ElfFile::executable) return BinaryKind::executable;
  return elf.type == ElfFile::shared ? BinaryKind::library : BinaryKind::other;
}

uint64_t round_up(uint64_t size, uint64_t alignment) { return (size + alignment - 1) / alignment * alignment; }

// Properties are (type, size, data). GNU_PROPERTY_X86_ISA_1_NEEDED has a bit for each level.
int level_in_properties(const ElfFile& elf, Bytes list) {
  for (uint64_t at = 0; list.holds(at, 12); at += 8 + round_up(list.u32(at + 4), elf.word_size)) {
    if (list.u32(at) == 0xc0008002) return std::max(1, static_cast<int>(std::bit_width(list.u32(at + 8) & 0xfU)));
  }
  return 1;
}

// Like the loader, this passes over notes that make no sense; patchelf has left many behind.
int x86_64_level(const ElfFile& elf) {
  constexpr uint32_t property_note = 5;
  constexpr uint64_t longest_search = 64 << 10;
  for (const ElfSegment& segment : elf.segments) {
    if (segment.type != ElfSegment::note && segment.type != ElfSegment::property) continue;
    if (segment.alignment != elf.word_size || !elf.bytes.holds(segment.offset, segment.size)) continue;
    const Bytes notes = elf.bytes.slice(segment.offset, std::min(segment.size, longest_search));
    for (uint64_t at = 0; notes.holds(at, 16);) {
      const uint64_t body = round_up(at + 12 + notes.u32(at), segment.alignment);
      const uint64_t size = notes.u32(at + 4);
      if (notes.u32(at + 8) == property_note && notes.from(at + 12).view().starts_with("GNU") &&
          notes.holds(body, size)) {
        return level_in_properties(elf, notes.slice(body, size));
      }
      at = round_up(body + size, segment.alignment);
    }
  }
  return 1;
}

void read_segments(const ElfFile& elf, Binary& binary) {
  for (const ElfSegment& segment : elf.segments) {
    if (segment.type != ElfSegment::load) continue;
    if (segment.size > 0) elf.bytes.slice(segment.offset, segment.size, "a segment");
    binary.elf.segments.push_back({segment.offset, segment.address, segment.alignment});
    if (elf.sections.empty() && segment.size > 0) {
      binary.sections.push_back(
          {.offset = segment.offset, .size = segment.size, .role = Section::Role::data, .address = segment.address});
    }
  }
  if (binary.elf.segments.empty()) malformed("it has no segment to load");
  if (const ElfSegment* stack = elf.segment(ElfSegment::stack)) {
    binary.elf.stack = stack->is_executable ? ElfDetails::Stack::executable : ElfDetails::Stack::not_executable;
  }
  if (const ElfSegment* interpreter = elf.segment(ElfSegment::interpreter)) {
    const std::string_view path = elf.bytes.slice(interpreter->offset, interpreter->size, "the interpreter").view();
    binary.elf.interpreter = path.substr(0, path.find('\0'));
  }
  if (binary.machine == "x86_64" || binary.machine == "i686") binary.elf.x86_64_level = x86_64_level(elf);
}

}  // namespace

Code read_elf(std::string_view file, const Request& request) {
  ElfFile elf = read_elf_header(file);
  Binary binary{.format = BinaryFormat::elf, .machine = std::string(machine_name(elf)), .bits = elf.is_64() ? 64 : 32};
  if (binary.machine.empty()) return {.content = Content::foreign_code};
  read_elf_tables(elf);
  binary.kind = kind_of(elf);
  binary.elf.os_abi = elf.bytes.u8(7);
  binary.elf.flags = elf.flags();
  for (const ElfSection& section : elf.sections) {
    if (section.type == ElfSection::null) continue;
    binary.sections.push_back(
        {std::string(section.name), section.offset, section.size, role_of(section), section.address});
  }

  Names& names = Names::of(binary);
  if (is_loadable(binary)) {
    read_segments(elf, binary);
    read_elf_dynamic(elf, request, binary, names);
  }
  read_elf_symbols(elf, request, binary, names);
  return finish(std::move(binary), file, request);
}

}  // namespace wheelgate
