#include "write/elf_headers.h"

namespace wheelgate {
namespace {

template <typename Header>
using Fields = std::vector<std::pair<uint64_t Header::*, size_t>>;

Fields<ProgramHeader> segment_fields(size_t w) {
  using H = ProgramHeader;
  Fields<H> fields{{&H::type, 4}, {&H::offset, w},      {&H::address, w},  {&H::physical_address, w},
                   {&H::size, w}, {&H::memory_size, w}, {&H::alignment, w}};
  fields.insert(fields.begin() + (w == 8 ? 1 : 6), {&H::flags, 4});
  return fields;
}

Fields<SectionHeader> section_fields(size_t w) {
  using H = SectionHeader;
  return {{&H::name, 4}, {&H::type, 4}, {&H::flags, w}, {&H::address, w},   {&H::offset, w},
          {&H::size, w}, {&H::link, 4}, {&H::info, 4},  {&H::alignment, w}, {&H::entry_size, w}};
}

template <typename Header>
std::vector<Header> decode(Bytes file, uint64_t at, size_t count, const Fields<Header>& fields) {
  std::vector<Header> headers(count);
  for (Header& header : headers) {
    for (const auto& [field, width] : fields) {
      header.*field = width == 8 ? file.u64(at) : file.u32(at);
      at += width;
    }
  }
  return headers;
}

template <typename Header>
std::string encode(const std::vector<Header>& headers, const Fields<Header>& fields, std::endian order) {
  std::string table;
  for (const Header& header : headers) {
    for (const auto& [field, width] : fields) table += encode_number(header.*field, width, order);
  }
  return table;
}

}  // namespace

ElfHeaders::ElfHeaders(std::string_view file)
    : budget(package_budget, file.size()),
      elf(read_elf_header(file)),
      order(elf.bytes.u8(5) == 1 ? std::endian::little : std::endian::big) {
  read_elf_tables(elf, budget);
  const uint64_t w = elf.word_size;
  // From 0xff00 on, numbers of sections are written in another way.
  if (elf.sections.size() >= 0xfef0) fail(ErrorKind::unsupported, "it has {} sections", elf.sections.size());
  segments = decode(elf.bytes, segments_offset(), elf.segments.size(), segment_fields(w));
  sections = decode(elf.bytes, elf.word(elf.bytes, 24 + 2 * w), elf.sections.size(), section_fields(w));
  names_index = elf.bytes.u16(38 + 3 * w);
  if (names_index == 0 || names_index >= sections.size()) sections.clear();
}

uint64_t ElfHeaders::offset_of(uint64_t address) const {
  return elf.at_address(address, "a dynamic table").extent().data() - elf.bytes.extent().data();
}

std::string_view ElfHeaders::contents_of(const SectionHeader& section) const {
  return section.stored_size() == 0 ? "" : elf.bytes.slice(section.offset, section.size, "a section").view();
}

void ElfHeaders::open_end(Patch& file) const {
  if (sections.empty()) return;
  uint64_t end = segments_offset() + segments.size() * segment_entry_size();
  for (const ElfSegment& segment : elf.segments) end = std::max(end, segment.offset + segment.size);
  for (const ElfSection& section : elf.sections) end = std::max(end, section.offset + section.size);
  const uint64_t table = elf.word(elf.bytes, 24 + 2 * elf.word_size);
  const uint64_t table_end = table + elf.sections.size() * (16 + 6 * elf.word_size);
  const std::string_view rest = file.original().substr(std::min(std::max(end, table_end), file.size()));
  if (elf.segment(ElfSegment::interpreter) != nullptr && rest.find_first_not_of('\0') != std::string_view::npos)
    fail(ErrorKind::unsupported, "it has {} bytes attached to its end, which it would no longer find", rest.size());
  if (table >= end && table_end == file.size()) file.resize(table);
}

void ElfHeaders::put_segments(Patch& file, uint64_t offset) const {
  file.put(offset, encode(segments, segment_fields(elf.word_size), order));
  file.put(24 + elf.word_size, word(offset));
  file.put(32 + 3 * elf.word_size, encode_number(segments.size(), 2, order));
}

void ElfHeaders::append_sections(Patch& file) const {
  const uint64_t w = elf.word_size;
  file.put(24 + 2 * w, word(file.append(encode(sections, section_fields(w), order), w)));
  file.put(36 + 3 * w, encode_number(sections.size(), 2, order) + encode_number(names_index, 2, order));
}

}  // namespace wheelgate
