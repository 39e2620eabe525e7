// What an ELF file's header, segments and sections say about it.

#include <algorithm>
#include <bit>

#include "base/text.h"
#include "binary/elf_checks.h"
#include "binary/elf_code.h"
#include "binary/elf_dynamic.h"
#include "binary/elf_file.h"
#include "binary/elf_symbols.h"
#include "binary/formats.h"

namespace wheelgate {
namespace {

// Unknown for a machine that runs no operating system of its own: a GPU, BPF, a DSP or a microcontroller.
Machine machine_name(const ElfFile& elf) {
  const bool is_little = elf.bytes.u8(5) == 1;
  // clang-format off
  switch (elf.machine) {
    case 2: case 18: return Machine::sparc;
    case 3: return Machine::i686;
    case 4: return Machine::m68k;
    case 8: return elf.is_64() ? (is_little ? Machine::mips64el : Machine::mips64)
                               : (is_little ? Machine::mipsel : Machine::mips);
    case 15: return Machine::hppa;
    case 20: return Machine::ppc;
    case 21: return is_little ? Machine::ppc64le : Machine::ppc64;
    case 22: return elf.is_64() ? Machine::s390x : Machine::s390;
    case 40: return is_little ? Machine::arm : Machine::armeb;
    case 42: return Machine::sh;
    case 43: return Machine::sparc64;
    case 50: return Machine::ia64;
    case 62: return elf.is_64() ? Machine::x86_64 : Machine::x32;
    case 183: return is_little ? Machine::aarch64 : Machine::aarch64_be;
    case 243: return elf.is_64() ? Machine::riscv64 : Machine::riscv32;
    case 258: return elf.is_64() ? Machine::loongarch64 : Machine::loongarch32;
    case 0x9026: return Machine::alpha;
    default: return Machine::unknown;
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
  return std::ranges::any_of(elf.sections, is_evidence) && std::ranges::none_of(elf.sections, is_present) &&
         !has_dynamic_symbols(elf);
}

BinaryKind kind_of(const ElfFile& elf) {
  if (is_split_debug(elf)) return BinaryKind::debug;
  if (elf.type == ElfFile::relocatable) return BinaryKind::object;
  if (elf.type == ElfFile::executable) return BinaryKind::executable;
  if (elf.type != ElfFile::shared) return BinaryKind::other;
  // With no dynamic segment it cannot be opened as a library. A packed program is like that.
  if (elf.segment(ElfSegment::dynamic) != nullptr) return BinaryKind::library;
  if (elf.word(elf.bytes, 24) == 0) malformed("it has neither a dynamic segment nor an entry point");
  return BinaryKind::executable;
}

// Properties are (type, size, data). GNU_PROPERTY_X86_ISA_1_NEEDED has a bit for each level.
int level_in_properties(const ElfFile& elf, Bytes list) {
  for (uint64_t at = 0; list.holds(at, 12); at += 8 + round_up(list.u32(at + 4), elf.word_size)) {
    if (list.u32(at) == 0xc0008002) return std::max(1, static_cast<int>(std::bit_width(list.u32(at + 8) & 0xfU)));
  }
  return 1;
}

// Like the loader, this passes over notes that make no sense; patchelf has left many behind.
void read_notes(const ElfFile& elf, Binary& binary, Budget& budget) {
  enum : uint32_t { android_ident = 1, properties = 5 };
  const bool is_x86 = binary.machine == Machine::x86_64 || binary.machine == Machine::i686;
  ElfDetails& details = *binary.elf();
  for (const ElfSegment& segment : elf.segments) {
    if (segment.type != ElfSegment::note && segment.type != ElfSegment::property) continue;
    if (!elf.bytes.holds(segment.offset, segment.size)) continue;
    const Bytes notes = elf.bytes.slice(segment.offset, segment.size);
    const uint64_t alignment = segment.alignment == 8 ? 8 : 4;
    budget.spend(notes.size());
    for (uint64_t at = 0; notes.holds(at, 16);) {
      const uint64_t body = round_up(at + 12 + notes.u32(at), alignment);
      const uint64_t size = notes.u32(at + 4);
      const auto is = [&](uint32_t type, std::string_view owner) {
        return notes.u32(at + 8) == type && notes.from(at + 12).starts_with(owner) && notes.holds(body, size);
      };
      if (is_x86 && segment.alignment == elf.word_size && is(properties, "GNU"))
        details.x86_64_level = std::max(details.x86_64_level, level_in_properties(elf, notes.slice(body, size)));
      if (size >= 4 && is(android_ident, "Android")) details.android_api = notes.u32(body);
      at = round_up(body + size, alignment);
    }
  }
}

void summarise_segments(const ElfFile& elf, Binary& binary, Budget& budget) {
  for (const ElfSegment& segment : elf.segments) {
    if (segment.type != ElfSegment::load) continue;
    if (segment.size > 0) elf.bytes.slice(segment.offset, segment.size, "a segment");
    binary.elf()->segments.push_back({segment.offset, segment.address, segment.alignment});
    binary.elf()->has_writable_code |= segment.is_writable && segment.is_executable;
  }
  if (binary.elf()->segments.empty()) malformed("it has no segment to load");
  if (const ElfSegment* stack = elf.segment(ElfSegment::stack)) {
    binary.elf()->stack = stack->is_executable ? ElfDetails::Stack::executable : ElfDetails::Stack::not_executable;
  }
  if (const ElfSegment* interpreter = elf.segment(ElfSegment::interpreter)) {
    const std::string_view path = elf.bytes.slice(interpreter->offset, interpreter->size, "the interpreter").view();
    binary.elf()->interpreter = path.substr(0, path.find('\0'));
  }
  if (const ElfSegment* variables = elf.segment(ElfSegment::thread_local_data))
    binary.elf()->tls_size = variables->memory_size;
  binary.protections.random_address = elf.type == ElfFile::shared;
  binary.protections.relro = elf.segment(ElfSegment::read_only) != nullptr;
  read_notes(elf, binary, budget);
}

// Whether there is more to it than padding, or the X and Z with which patchelf overwrites what it has moved.
bool has_words(std::string_view bytes) {
  const auto is_letter = [](char c, bool /*wanted*/) { return is_alnum(c) && c != 'X' && c != 'Z' && c != 'f'; };
  return !std::ranges::search_n(bytes, 4, true, is_letter).empty();
}

// The loader needs no section headers, so they may be missing or wrong. What it loads and they leave out becomes
// sections of data with no name.
void add_unlisted_sections(const ElfFile& elf, Binary& binary, Budget& budget) {
  std::vector<std::pair<uint64_t, uint64_t>> listed;
  for (const ElfSection& section : elf.sections) {
    if (section.is_loaded && section.size > 0) listed.emplace_back(section.offset, section.offset + section.size);
  }
  std::ranges::sort(listed);
  for (const ElfSegment& segment : elf.segments) {
    if (segment.type != ElfSegment::load || segment.size == 0) continue;
    budget.spend(segment.size + entry_cost + listed.size());
    const uint64_t end = segment.offset + segment.size;
    uint64_t at = segment.offset;
    const auto add_up_to = [&](uint64_t next) {
      const uint64_t size = std::max(at, std::min(next, end)) - at;
      if (size == 0 || (!listed.empty() && !has_words(elf.bytes.slice(at, size).view()))) return;
      budget.hold(entry_cost);
      binary.sections.push_back(
          {.offset = at, .size = size, .role = Section::Role::data, .address = segment.address + at - segment.offset});
    };
    for (const auto& [start, stop] : listed) {
      add_up_to(start);
      at = std::max(at, stop);
    }
    add_up_to(end);
  }
}

}  // namespace

Code read_elf(std::string_view file, const Request& request) {
  ElfFile elf = read_elf_header(file);
  Binary binary{.details = ElfDetails(), .machine = machine_name(elf), .bits = elf.is_64() ? 64 : 32};
  if (binary.machine == Machine::unknown) return {.content = Content::foreign_code};
  Budget& budget = request.budget();
  elf.bytes = elf.bytes.guarded_by(request.omitted());
  read_elf_tables(elf, budget);
  binary.kind = kind_of(elf);
  binary.elf()->os_abi = elf.bytes.u8(7);
  binary.elf()->flags = elf.flags();
  binary.elf()->lacks_section_headers = elf.sections.empty();
  for (const ElfSection& section : elf.sections) {
    if (section.type == ElfSection::null) continue;
    budget.hold(section.name.size());
    binary.sections.push_back(
        {std::string(section.name), section.offset, section.size, role_of(section), section.address});
  }

  Names names(binary, budget);
  ElfLoaderTables tables;
  if (is_loadable(binary)) {
    summarise_segments(elf, binary, budget);
    add_unlisted_sections(elf, binary, budget);
    tables = read_elf_dynamic(elf, request, binary, names);
  }
  if (binary.kind == BinaryKind::library) check_elf_library(elf, tables.relocations, binary);
  read_elf_symbols(elf, request, binary, names);
  if (wants_decoding(binary, request)) decode_code(file, outline_elf_code(elf, tables, budget), request, binary);
  return finish(std::move(binary), file, request);
}

}  // namespace wheelgate
