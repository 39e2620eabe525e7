// Changes the libraries, soname and search path of an ELF file.
//
// New names need a longer string table, and new entries may need a longer dynamic section. Those go into a new segment
// at the end of the file, above all addresses in use. The segment needs one more program header, and GNU strip breaks a
// file whose program headers have moved. So their table grows where it is, and what followed it moves into the new
// segment too. Linkers put notes and the loader's own tables there, to which only headers and dynamic entries refer.
// Only if something else follows does the table itself move.
//
// strip also lays each segment out anew from its sections. So a section of no meaning keeps each place that was left.

#include <utility>

#include "base/text.h"
#include "binary/elf_dynamic.h"
#include "write/editors.h"
#include "write/elf_headers.h"

namespace wheelgate {
namespace {

struct Range {
  uint64_t start = 0;
  uint64_t end = 0;

  uint64_t size() const { return end - start; }
  bool holds(uint64_t at) const { return at >= start && at < end; }
  bool overlaps(uint64_t offset, uint64_t length) const {
    return length > 0 && offset < end && start < offset + length;
  }
};

bool is_movable(const ElfSection& section) {
  // Strings, relocations, hash tables, notes, dynamic symbols and versions.
  constexpr std::array<uint32_t, 11> types{3, 4, 5, 7, 9, 11, 19, 0x6ffffff6, 0x6ffffffd, 0x6ffffffe, 0x6fffffff};
  return section.is_loaded && (section.name == ".interp" || std::ranges::contains(types, section.type));
}

bool holds_address(ElfTag tag) {
  using enum ElfTag;
  return std::ranges::contains(
      std::array{hash, gnu_hash, symbols, rela, rel, relr, plt, versions, version_definitions, version_needs}, tag);
}

class ElfEditor {
 public:
  explicit ElfEditor(Patch& file) : file_(file), headers_(file.original()), elf_(headers_.elf) {
    const ElfSegment* segment = elf_.segment(ElfSegment::dynamic);
    if (segment == nullptr) fail(ErrorKind::unsupported, "it has no dynamic section");
    dynamic_ = read_elf_tags(elf_, *segment, headers_.budget);
    old_dynamic_ = range_at(segment->address, segment->size);
    old_strings_ = range_at(dynamic_[ElfTag::strings].value_or(0), dynamic_[ElfTag::strings_size].value_or(0));
    strings_ = file.original().substr(old_strings_.start, old_strings_.size());
  }

  void apply(const SliceEdit& edit) {
    change_entries(edit);
    change_version_needs(edit);
    moves_dynamic_ = encoded_dynamic().size() > old_dynamic_.size();
    if (moves_dynamic_ || strings_.size() > old_strings_.size()) add_segment();
    if (!moves_dynamic_) {
      file_.zero(old_dynamic_.start, old_dynamic_.size());
      file_.put(old_dynamic_.start, encoded_dynamic());
    }
    for (const auto& [offset, name] : version_files_) {
      const uint64_t now = displaced_.holds(offset) ? offset - displaced_.start + displaced_to_ : offset;
      file_.put(now, encode_number(name, 4, headers_.order));
    }
  }

 private:
  Range range_at(uint64_t address, uint64_t size) const {
    const uint64_t offset = headers_.offset_of(address);
    elf_.bytes.slice(offset, size, "a dynamic table");
    return {offset, offset + size};
  }

  std::string string_at(uint64_t offset) const { return std::string(Bytes(strings_).c_string(offset)); }

  uint64_t add_string(const std::string& wanted) {
    const std::string terminated = wanted + '\0';
    if (const size_t found = strings_.find(terminated); found != std::string::npos) return found;
    strings_ += terminated;
    return strings_.size() - terminated.size();
  }

  // A path of the build machine should not stay in the file. Its last part does, since the linker may have let a
  // symbol's name share those bytes.
  void erase_search_paths() {
    for (const auto& [tag, value] : dynamic_.entries) {
      if (tag != ElfTag::rpath && tag != ElfTag::runpath) continue;
      const size_t length = string_at(value).rfind('/') + 1;
      strings_.replace(value, length, length, '\0');
      file_.zero(old_strings_.start + value, length);
    }
  }

  void change_entries(const SliceEdit& edit) {
    if (edit.search_paths) erase_search_paths();
    std::erase_if(dynamic_.entries, [&](const auto& entry) {
      const auto& [tag, value] = entry;
      return (tag == ElfTag::needed && edit.removed.contains(string_at(value))) ||
             (tag == ElfTag::soname && edit.soname) ||
             ((tag == ElfTag::rpath || tag == ElfTag::runpath) && edit.search_paths);
    });
    for (auto& [tag, value] : dynamic_.entries) {
      if (tag != ElfTag::needed && tag != ElfTag::filter) continue;
      if (const auto name = edit.renames.find(string_at(value)); name != edit.renames.end())
        value = add_string(name->second);
    }
    if (edit.soname) dynamic_.entries.emplace_back(ElfTag::soname, add_string(*edit.soname));
    if (!edit.search_paths || edit.search_paths->empty()) return;
    std::vector<std::string> folders;
    for (const SearchPath& folder : *edit.search_paths) folders.push_back(folder.path);
    dynamic_.entries.emplace_back(edit.search_paths->front().is_runpath ? ElfTag::runpath : ElfTag::rpath,
                                  add_string(join(folders, ":")));
  }

  // Each entry names its library, and glibc stops at an assertion if that is not among those which the file links.
  void change_version_needs(const SliceEdit& edit) {
    const std::optional<uint64_t> address = dynamic_[ElfTag::version_needs];
    if (!address) return;
    for (uint64_t at = headers_.offset_of(*address);; at += elf_.bytes.u32(at + 12)) {
      headers_.budget.spend(entry_cost);
      if (const auto name = edit.renames.find(string_at(elf_.bytes.u32(at + 4))); name != edit.renames.end())
        version_files_.emplace_back(at + 4, add_string(name->second));
      if (elf_.bytes.u32(at + 12) == 0) return;
    }
  }

  std::string encoded_dynamic() const {
    std::string table;
    for (const auto& [tag, value] : dynamic_.entries)
      table += headers_.word(std::to_underlying(tag)) + headers_.word(value);
    return table + std::string(2 * elf_.word_size, '\0');
  }

  bool is_rewritten(uint64_t offset) const {
    return offset == old_strings_.start || (moves_dynamic_ && offset == old_dynamic_.start);
  }

  // The whole sections and segments that lie in `wanted`, if all can move.
  std::optional<Range> displaced_by(Range wanted) const {
    const auto maps_it = [&](const ElfSegment& segment) {
      return segment.type == ElfSegment::load && segment.offset <= headers_.segments_offset() &&
             wanted.end <= segment.offset + segment.size;
    };
    if (headers_.sections.empty() || std::ranges::none_of(elf_.segments, maps_it)) return std::nullopt;
    Range moved;
    const auto take = [&](uint64_t offset, uint64_t size, bool can_move) {
      if (is_rewritten(offset) || (!wanted.overlaps(offset, size) && !moved.overlaps(offset, size))) return true;
      if (!can_move || offset < wanted.start || !elf_.bytes.holds(offset, size)) return false;
      moved = {moved.size() == 0 ? offset : std::min(moved.start, offset), std::max(moved.end, offset + size)};
      return true;
    };
    for (uint64_t size = UINT64_MAX; std::exchange(size, moved.size()) != moved.size();) {
      for (const ElfSection& section : elf_.sections) {
        if (!take(section.offset, section.size, is_movable(section))) return std::nullopt;
      }
      for (const ElfSegment& segment : elf_.segments) {
        using enum ElfSegment::Type;
        const bool can_move = segment.type == note || segment.type == property || segment.type == interpreter;
        if (segment.type != load && segment.type != headers && !take(segment.offset, segment.size, can_move))
          return std::nullopt;
      }
    }
    return moved;
  }

  // Chooses the offset and address. Kernels before 5.18 and Android take the program headers to be as far from the
  // first segment in memory as in the file, which for a segment with headers may take padding.
  ProgramHeader place_segment(bool has_headers) const {
    const bool is_x86 = elf_.machine == 3 || elf_.machine == 62;
    ProgramHeader segment{.type = ElfSegment::load, .flags = moves_dynamic_ ? 6U : 4U};
    segment.alignment = is_x86 ? 4 << 10 : 64 << 10;
    uint64_t top = 0;
    for (const ElfSegment& other : elf_.segments) {
      if (other.type != ElfSegment::load) continue;
      top = std::max(top, other.address + other.memory_size);
      if (std::has_single_bit(other.alignment)) segment.alignment = std::max(segment.alignment, other.alignment);
    }
    top = round_up(top, segment.alignment);
    segment.offset = round_up(file_.size(), 64);
    segment.address = top + segment.offset % segment.alignment;
    if (has_headers) {
      const ElfSegment& first = *std::ranges::find(elf_.segments, ElfSegment::load, &ElfSegment::type);
      const uint64_t distance = first.address - first.offset;
      segment.offset = std::max(round_up(segment.offset, segment.alignment), top - distance);
      segment.address = segment.offset + distance;
      if (segment.offset - file_.size() > 1 << 30)
        fail(ErrorKind::unsupported, "it has no room for another program header");
    }
    segment.physical_address = segment.address;
    return segment;
  }

  uint64_t address_of(uint64_t offset) const { return added_.address + (offset - added_.offset); }

  void move_displaced() {
    if (displaced_.size() == 0) return;
    file_.resize(round_up(file_.size(), 64) + displaced_.start % 64);
    displaced_to_ = file_.append(std::string(file_.original().substr(displaced_.start, displaced_.size())));
    const auto moved = [&](uint64_t offset) { return offset - displaced_.start + displaced_to_; };
    for (auto& [tag, value] : dynamic_.entries) {
      if (!holds_address(tag) || value == 0) continue;
      if (const uint64_t offset = headers_.offset_of(value); displaced_.holds(offset))
        value = address_of(moved(offset));
    }
    for (SectionHeader& section : headers_.sections) {
      if (!section.is_loaded() || !displaced_.holds(section.offset) || is_rewritten(section.offset)) continue;
      section.offset = moved(section.offset);
      section.address = address_of(section.offset);
    }
    for (ProgramHeader& segment : headers_.segments) {
      if (segment.type != ElfSegment::load && displaced_.holds(segment.offset))
        point_at(segment, moved(segment.offset), segment.size);
    }
  }

  void point_at(ProgramHeader& segment, uint64_t offset, uint64_t size) const {
    segment.offset = offset;
    segment.address = segment.physical_address = address_of(offset);
    segment.size = segment.memory_size = size;
  }

  // Returns the new offset. `taken` is what the program headers grow into.
  uint64_t rewrite_table(Range old, const std::string& table, Range taken) {
    const uint64_t offset = file_.append(table, elf_.word_size);
    const auto section = std::ranges::find_if(headers_.sections, [&](const SectionHeader& candidate) {
      return candidate.is_loaded() && candidate.offset == old.start && candidate.stored_size() > 0;
    });
    if (section == headers_.sections.end()) return offset;
    const SectionHeader left{.name = headers_.sections[headers_.names_index].size,
                             .type = ElfSection::bits,
                             .flags = section->flags,
                             .address = section->address,
                             .offset = section->offset,
                             .size = section->size,
                             .alignment = section->alignment};
    section->offset = offset;
    section->address = address_of(offset);
    section->size = table.size();
    if (!taken.overlaps(left.offset, left.size)) headers_.sections.push_back(left);
    return offset;
  }

  void add_segment() {
    const uint64_t table_size = (headers_.segments.size() + 1) * headers_.segment_entry_size();
    uint64_t table = headers_.segments_offset();
    const Range growth{table + table_size - headers_.segment_entry_size(), table + table_size};
    const std::optional<Range> displaced = displaced_by(growth);
    displaced_ = displaced.value_or(Range());
    headers_.open_end(file_);
    added_ = place_segment(!displaced);
    file_.resize(added_.offset);
    if (!displaced) table = file_.append(std::string(table_size, '\0'));
    // The strings come before what is displaced, since llvm-strip misplaces a segment that starts with PT_INTERP.
    const Range taken = displaced ? growth : Range();
    file_.zero(old_strings_.start, old_strings_.size());
    const uint64_t strings = rewrite_table(old_strings_, strings_, taken);
    move_displaced();
    for (auto& [tag, value] : dynamic_.entries) {
      if (tag == ElfTag::strings) value = address_of(strings);
      if (tag == ElfTag::strings_size) value = strings_.size();
    }
    const std::string entries = encoded_dynamic();
    const uint64_t dynamic = moves_dynamic_ ? rewrite_table(old_dynamic_, entries, taken) : 0;
    for (ProgramHeader& segment : headers_.segments) {
      if (segment.type == ElfSegment::dynamic && moves_dynamic_) point_at(segment, dynamic, entries.size());
      if (segment.type != ElfSegment::headers) continue;
      segment.size = segment.memory_size = table_size;
      if (!displaced) point_at(segment, table, table_size);
    }
    added_.size = added_.memory_size = file_.size() - added_.offset;
    const auto last = std::ranges::find_last(headers_.segments, ElfSegment::load, &ProgramHeader::type).begin();
    headers_.segments.insert(last + 1, added_);
    headers_.put_segments(file_, table);

    if (headers_.sections.empty()) return;
    SectionHeader& names = headers_.sections[headers_.names_index];
    const std::string with_new_name = std::string(headers_.contents_of(names)) + ".vacated" + '\0';
    names.size = with_new_name.size();
    names.offset = file_.append(with_new_name);
    headers_.append_sections(file_);
  }

  Patch& file_;
  ElfHeaders headers_;
  const ElfFile& elf_;
  ElfDynamic dynamic_;
  std::string strings_;
  std::vector<std::pair<uint64_t, uint64_t>> version_files_;  // where a vn_file is, and its new value
  Range old_dynamic_, old_strings_, displaced_;
  uint64_t displaced_to_ = 0;
  bool moves_dynamic_ = false;
  ProgramHeader added_;
};

}  // namespace

void edit_elf(Patch& file, const SliceEdit& edit) { ElfEditor(file).apply(edit); }

}  // namespace wheelgate
