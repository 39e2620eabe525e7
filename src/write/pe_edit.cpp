// Renames the DLLs that a PE file imports, and strips one. Each entry of an import table has the address of its DLL's
// name, so a new name can lie anywhere: in the padding of a section, or else in a new one. What follows the sections is
// called the overlay. It holds MinGW's symbol table and the Authenticode signature, which no change leaves valid.

#include <utility>

#include "binary/elf_file.h"
#include "binary/pe_file.h"
#include "write/editors.h"

namespace wheelgate {
namespace {

constexpr uint64_t entry_size = 40;  // of the section table
enum SectionField : uint64_t { memory_size = 8, address = 12, stored_size = 16, offset = 20, flags = 36 };
enum SectionFlag : uint32_t { has_data = 0x40, discardable = 0x2000000, readable = 0x40000000, writable = 0x80000000 };
enum OptionalField : uint64_t { data_size = 8, memory_unit = 32, file_unit = 36, image_size = 56, headers_size = 60 };
constexpr uint64_t checksum_field = 64;
constexpr PeDirectory bound_imports{11};

class PeEditor {
 public:
  explicit PeEditor(Patch& file)
      : file_(file),
        budget_(package_budget_, file.size()),
        pe_(read_pe_headers(Bytes(file.original()), Bytes(file.original()).u32(60), budget_)),
        table_(offset_of(pe_.optional) + pe_.optional.size()) {
    if (pe_.sections.empty()) fail(ErrorKind::unsupported, "it has no section");
    overlay_ = end_of_sections(pe_.sections.size());
    const uint64_t signature = pe_.address_of(PeDirectory::certificates);
    overlay_end_ = signature >= overlay_ && signature < file.size() ? signature : file.size();
    clear(PeDirectory::certificates);
    file_.resize(overlay_);
  }

  void apply(const SliceEdit& edit) {
    std::string names;
    std::vector<std::pair<uint64_t, uint64_t>> uses;  // where an address is, and what to add to that of `names`
    for (const bool is_delayed : {false, true}) {
      const uint32_t start = pe_.address_of(is_delayed ? PeDirectory::delay_imports : PeDirectory::imports);
      if (start == 0) continue;
      for (uint64_t at = pe_.offset_of(start, "the import table");; at += is_delayed ? 32 : 20) {
        const uint64_t field = at + (is_delayed ? 4 : 12);
        if (pe_.bytes.u32(field) == 0) break;
        // Visual C++ 6 wrote absolute addresses.
        const uint32_t base = is_delayed && !pe_.is_64 && (pe_.bytes.u32(at) & 1) == 0 ? pe_.optional.u32(28) : 0;
        const auto name = edit.renames.find(pe_.at_address(pe_.bytes.u32(field) - base, "a DLL's name").c_string(0));
        if (name == edit.renames.end()) continue;
        uses.emplace_back(field, base + names.size());
        names += name->second + '\0';
      }
    }
    if (!names.empty()) {
      clear(bound_imports);
      const uint64_t start = add_data(names);
      for (const auto& [field, distance] : uses) put(field, start + distance);
    }
    if (edit.clears_load_flags) {
      const uint64_t config = pe_.offset_of(pe_.address_of(PeDirectory::load_config), "the load configuration");
      file_.zero(config + (pe_.is_64 ? 0x4e : 0x36), 2);
    }
    const uint64_t overlay = file_.append(std::string(file_.original().substr(overlay_, overlay_end_ - overlay_)));
    if (pe_.coff.u32(8) >= overlay_) put(offset_of(pe_.coff) + 8, pe_.coff.u32(8) - overlay_ + overlay);
    update_checksum();
  }

  // Linkers put the debug sections last.
  void strip() {
    size_t count = pe_.sections.size();
    while (count > 1 && pe_.sections[count - 1].name.starts_with(".debug")) --count;
    uint64_t rest = overlay_;
    if (pe_.strings.size() > 0) rest = offset_of(pe_.strings) + pe_.strings.size();
    file_.resize(end_of_sections(count));
    file_.append(std::string(file_.original().substr(0, overlay_end_).substr(std::min(rest, overlay_end_))));
    file_.zero(offset_of(pe_.coff) + 8, 8);
    file_.zero(entry_at(count), (pe_.sections.size() - count) * entry_size);
    for (size_t index = 0; index < count; ++index) {
      // A long name was in the symbols' string table.
      if (pe_.sections[index].name.size() > 8) file_.put(entry_at(index), pe_.sections[index].name.substr(0, 8));
    }
    set_extent(count, pe_.sections[count - 1].address + uint64_t{pe_.sections[count - 1].memory_size});
    update_checksum();
  }

 private:
  uint64_t offset_of(Bytes part) const { return part.extent().data() - file_.original().data(); }
  uint64_t entry_at(size_t index) const { return table_ + index * entry_size; }
  uint64_t field_of(size_t index, SectionField field) const { return pe_.bytes.u32(entry_at(index) + field); }
  void put(uint64_t at, uint64_t value) { file_.put(at, encode_number(value, 4)); }

  void clear(PeDirectory directory) {
    if (pe_.address_of(directory) != 0)
      file_.zero(offset_of(pe_.directories) + 8 * static_cast<uint64_t>(directory), 8);
  }

  uint64_t end_of_sections(size_t count) const {
    uint64_t end = std::max<uint64_t>(pe_.optional.u32(headers_size), entry_at(pe_.sections.size()));
    for (size_t index = 0; index < count; ++index) {
      if (field_of(index, offset) != 0) end = std::max(end, field_of(index, offset) + field_of(index, stored_size));
    }
    return std::min<uint64_t>(end, file_.original().size());
  }

  void set_extent(size_t count, uint64_t end) {
    file_.put(offset_of(pe_.coff) + 2, encode_number(count, 2));
    put(offset_of(pe_.optional) + image_size, round_up(end, pe_.optional.u32(memory_unit)));
  }

  // Each of the next four returns the address of the data.
  uint64_t add_data(const std::string& data) {
    if (const std::optional<uint64_t> start = add_to_padding(data)) return *start;
    const uint64_t unit = pe_.optional.u32(file_unit);
    if (!std::has_single_bit(unit) || unit > 64 << 10 || pe_.optional.u32(memory_unit) < 4096)
      fail(ErrorKind::unsupported, "its sections have an unusual alignment, and no room for the new names of its DLLs");
    const uint64_t entry = entry_at(pe_.sections.size());
    // The list of bound imports may lie there, and is no longer used.
    const bool is_free =
        entry + entry_size <= pe_.optional.u32(headers_size) &&
        (pe_.address_of(bound_imports) == entry || pe_.bytes.slice(entry, entry_size).leading_zeros() == entry_size);
    std::string padded = data;
    padded.resize(round_up(data.size(), unit));
    put(offset_of(pe_.optional) + data_size, pe_.optional.u32(data_size) + padded.size());
    return is_free ? add_section(padded, data.size()) : add_to_last_section(padded, data.size());
  }

  std::optional<uint64_t> add_to_padding(const std::string& data) {
    for (size_t index = 0; index < pe_.sections.size(); ++index) {
      const PeSection& section = pe_.sections[index];
      const uint64_t size = section.memory_size + data.size();
      const uint64_t limit = round_up(section.memory_size, pe_.optional.u32(memory_unit));
      const bool is_plain = (field_of(index, flags) & (discardable | readable | writable)) == readable;
      if (!is_plain || section.is_executable || size > std::min<uint64_t>(section.mapped_size, limit)) continue;
      const uint64_t at = uint64_t{section.offset} + section.memory_size;
      if (pe_.bytes.slice(at, data.size()).leading_zeros() != data.size()) continue;
      file_.put(at, data);
      put(entry_at(index) + memory_size, size);
      return uint64_t{section.address} + section.memory_size;
    }
    return std::nullopt;
  }

  uint64_t add_section(const std::string& padded, uint64_t size) {
    const PeSection& last = pe_.sections.back();
    const uint64_t start = round_up(uint64_t{last.address} + last.memory_size, pe_.optional.u32(memory_unit));
    const uint64_t entry = entry_at(pe_.sections.size());
    file_.zero(entry, entry_size);
    file_.put(entry, ".dllname");
    put(entry + memory_size, size);
    put(entry + address, start);
    put(entry + stored_size, padded.size());
    put(entry + offset, file_.append(padded, pe_.optional.u32(file_unit)));
    put(entry + flags, has_data | readable);
    set_extent(pe_.sections.size() + 1, start + size);
    return start;
  }

  uint64_t add_to_last_section(const std::string& padded, uint64_t size) {
    const size_t index = pe_.sections.size() - 1;
    const PeSection& last = pe_.sections[index];
    const uint64_t stored = field_of(index, stored_size);
    if (last.offset + stored != overlay_ || last.memory_size > stored)
      fail(ErrorKind::unsupported, "its headers have no room for a section with the new names of its DLLs");
    file_.append(padded);
    put(entry_at(index) + memory_size, stored + size);
    put(entry_at(index) + stored_size, stored + padded.size());
    put(entry_at(index) + flags, (field_of(index, flags) | readable) & ~uint64_t{discardable});
    set_extent(index + 1, last.address + stored + size);
    return last.address + stored;
  }

  // The sum of all 16-bit words with the carries added back in, plus the length. Zero means that none is stated.
  void update_checksum() {
    if (pe_.optional.u32(checksum_field) == 0) return;
    const uint64_t field = offset_of(pe_.optional) + checksum_field;
    put(field, 0);
    uint64_t sum = 0;
    file_.write([&](std::string_view piece) {
      for (size_t i = 0; i < piece.size(); ++i) sum += uint64_t{static_cast<uint8_t>(piece[i])} << (i % 2 * 8);
    });
    while (sum >> 16 != 0) sum = (sum & 0xffff) + (sum >> 16);
    put(field, (sum + file_.size()) & UINT32_MAX);
  }

  Patch& file_;
  PackageBudget package_budget_;
  Budget budget_;
  PeFile pe_;
  uint64_t table_;
  uint64_t overlay_ = 0;
  uint64_t overlay_end_ = 0;
};

}  // namespace

void edit_pe(Patch& file, const SliceEdit& edit) { PeEditor(file).apply(edit); }

void strip_pe(Patch& file) { PeEditor(file).strip(); }

}  // namespace wheelgate
