// Changes the load commands of a Mach-O file, and signs it again. The commands can only grow into the padding before
// the first section. Where that is too small, shorter spellings of the same thing are tried.

#include <utility>

#include "base/text.h"
#include "binary/elf_file.h"
#include "binary/macho_file.h"
#include "write/editors.h"
#include "write/macho_signing.h"

namespace wheelgate {
namespace {

using enum MachOCommand;

// The edit itself, then with a bare install name, then also with each folder spelled once, in an LC_RPATH.
std::vector<SliceEdit> spellings_of(const SliceEdit& edit, const Binary& binary) {
  std::vector<SliceEdit> spellings{edit};
  SliceEdit shorter = edit;
  if (edit.soname) shorter.soname = base_name(*edit.soname);
  spellings.push_back(shorter);
  std::vector<SearchPath> paths = edit.search_paths.value_or(binary.search_paths);
  for (auto& [old_name, name] : shorter.renames) {
    const std::string folder(folder_name(name));
    if (!std::ranges::contains(paths, folder, &SearchPath::path)) paths.insert(paths.begin(), {folder});
    name = text("@rpath/{}", base_name(name));
  }
  shorter.search_paths = std::move(paths);
  spellings.push_back(std::move(shorter));
  return spellings;
}

class SliceEditor {
 public:
  explicit SliceEditor(Patch& file)
      : file_(file), order_(file.original().starts_with("\xfe") ? std::endian::big : std::endian::little) {
    macho_.bytes = Bytes(file.original(), order_);
    macho_.is_64 = macho_.bytes.u32(0) == 0xfeedfacf;
    binary_.machine = macho_machine(macho_.bytes.u32(4));
    binary_.kind = macho_.bytes.u32(12) == 2 ? BinaryKind::executable : BinaryKind::library;
    PackageBudget package_budget;
    Budget budget(package_budget, file.size());
    read_load_commands(macho_, binary_, budget);
  }

  // Returns the edit as it was made.
  SliceEdit apply(const SliceEdit& wanted, std::string_view identifier) {
    uint64_t least = UINT64_MAX;
    for (const bool is_frugal : {false, true}) {
      for (const SliceEdit& edit : spellings_of(wanted, binary_)) {
        std::vector<std::string> commands = commands_after(edit, is_frugal);
        const uint64_t size = join(commands, "").size() + (is_signed() ? signature_command_size : 0);
        least = std::min(least, size);
        if (size > room()) continue;
        write(std::move(commands), identifier);
        return edit;
      }
    }
    fail(ErrorKind::unsupported,
         "its {} load commands need {} more bytes than there is room for; link it with -headerpad_max_install_names, "
         "or keep names short with --no-mangle-all",
         apple_name(binary_.machine), least - room());
  }

 private:
  static constexpr uint64_t signature_command_size = 16;

  uint64_t word_size() const { return macho_.is_64 ? 8 : 4; }
  uint64_t header_size() const { return 24 + word_size(); }
  std::string field(uint64_t value) const { return encode_number(value, 4, order_); }
  std::string field(MachOCommand type) const { return field(std::to_underlying(type)); }
  // Only arm64 needs a signature, but one that is there must be valid.
  bool is_signed() const { return macho_.signature || binary_.machine == Machine::aarch64; }

  uint64_t room() const {
    uint64_t end = file_.original().size();
    for (const MachOSection& section : macho_.sections) {
      if (section.offset != 0 && !is_zero_fill(section)) end = std::min(end, section.offset);
    }
    for (const MachOSegment& part : binary_.macho()->segments) {
      if (part.offset != 0 && part.size != 0) end = std::min(end, part.offset);
    }
    return end - std::min(end, header_size());
  }

  std::string with_name(std::string command, std::string_view name) const {
    command += name;
    command.resize(round_up(command.size() + 1, word_size()));
    set_number(command, 4, command.size(), 4, order_);
    return command;
  }

  // All but that of the signature. Symbols know their library by its place among these, so none moves.
  std::vector<std::string> commands_after(const SliceEdit& edit, bool is_frugal) const {
    constexpr MachOCommand data_in_code{0x29}, source_version{0x2a};
    constexpr std::array links{load_dylib, weak_dylib, reexport_dylib, lazy_dylib, upward_dylib};
    std::vector<std::string> commands;
    Bytes rest = macho_.bytes.from(header_size());
    for (uint32_t i = 0; i < macho_.bytes.u32(16); ++i) {
      const Bytes command = rest.slice(0, rest.u32(4));
      rest = rest.from(command.size());
      const MachOCommand type{command.u32(0)};
      const bool says_nothing = type == source_version || (type == data_in_code && command.u32(12) == 0);
      if (type == signature || (type == rpath && edit.search_paths) || (is_frugal && says_nothing)) continue;
      std::optional<std::string> name = type == id_dylib ? edit.soname : std::nullopt;
      if (std::ranges::contains(links, type)) {
        const auto renamed = edit.renames.find(command.c_string(command.u32(8)));
        if (renamed != edit.renames.end()) name = renamed->second;
      }
      commands.push_back(name ? with_name(std::string(command.slice(0, command.u32(8)).view()), *name)
                              : std::string(command.view()));
    }
    for (const SearchPath& folder : edit.search_paths.value_or(std::vector<SearchPath>()))
      commands.push_back(with_name(field(rpath) + field(0) + field(12), folder.path));
    return commands;
  }

  // The signature ends __LINKEDIT, which ends the file.
  void make_room_for_signature(std::vector<std::string>& commands, std::string_view identifier) {
    const auto command = std::ranges::find_if(commands, [&](const std::string& candidate) {
      return candidate.starts_with(field(macho_.is_64 ? segment_64 : segment)) &&
             candidate.substr(8).starts_with("__LINKEDIT");
    });
    const std::vector<MachOSegment>& segments = binary_.macho()->segments;
    const MachOSegment last =
        segments.empty() ? MachOSegment() : std::ranges::max(segments, {}, &MachOSegment::address);
    if (command == commands.end() || last.name != "__LINKEDIT")
      fail(ErrorKind::unsupported, "it cannot be signed, since __LINKEDIT is not its last segment");
    uint64_t end = last.offset + last.size;
    if (macho_.signature && macho_.signature->size() > 0) {
      const uint64_t start = macho_.signature->extent().data() - file_.original().data();
      // A tool that changed the file without regard to the signature may have put tables behind it.
      if (start >= last.offset && start + macho_.signature->size() >= end) end = start;
    }
    file_.resize(end);
    file_.resize(round_up(end, 16));
    const uint64_t size = ad_hoc_signature_size(file_.size(), identifier);
    const uint64_t stored = file_.size() + size - last.offset;
    set_number(*command, 24 + word_size(), round_up(stored, 16 << 10), word_size(), order_);
    set_number(*command, 24 + 3 * word_size(), stored, word_size(), order_);
    commands.push_back(field(signature) + field(signature_command_size) + field(file_.size()) + field(size));
  }

  void write(std::vector<std::string> commands, std::string_view identifier) {
    if (is_signed()) make_room_for_signature(commands, identifier);
    std::string table = join(commands, "");
    file_.put(16, field(commands.size()) + field(table.size()));
    file_.zero(header_size(), macho_.bytes.u32(20));
    file_.put(header_size(), std::move(table));
    if (is_signed()) file_.append(ad_hoc_signature(file_, binary_, identifier));
  }

  Patch& file_;
  std::endian order_;
  MachOFile macho_;
  Binary binary_{.details = MachODetails()};
};

// Every slice starts on a page of the largest size in use.
void write_fat(std::span<const std::pair<FatSlice, Patch>> slices, const ByteSink& sink) {
  constexpr uint64_t alignment_bits = 14, alignment = 1 << alignment_bits;
  const auto field = [](uint64_t value) { return encode_number(value, 4, std::endian::big); };
  std::string header = field(0xcafebabe) + field(slices.size());
  uint64_t offset = alignment;
  for (const auto& [slice, patch] : slices) {
    header +=
        field(slice.cpu_type) + field(slice.subtype) + field(offset) + field(patch.size()) + field(alignment_bits);
    offset = round_up(offset + patch.size(), alignment);
  }
  sink(header);
  uint64_t written = header.size();
  for (const auto& [slice, patch] : slices) {
    sink(std::string(round_up(written, alignment) - written, '\0'));
    patch.write(sink);
    written = patch.size();
  }
}

}  // namespace

void write_macho(std::string_view file, const Release& release, PlannedBinary& planned, const ByteSink& sink) {
  const bool is_fat = file.starts_with("\xca\xfe");
  std::vector<std::pair<FatSlice, Patch>> slices;
  for (const FatSlice& slice :
       is_fat ? fat_slices(Bytes(file, std::endian::big)) : std::vector{FatSlice{.bytes = file}}) {
    const auto edit = std::ranges::find(planned.slices, slice.offset, &SliceEdit::offset);
    if (edit == planned.slices.end() && planned.is_bundled) continue;
    Patch& patch = slices.emplace_back(slice, Patch(slice.bytes, release)).second;
    if (edit != planned.slices.end()) *edit = SliceEditor(patch).apply(*edit, base_name(planned.path));
  }
  if (slices.size() == 1) return slices.front().second.write(sink);
  write_fat(slices, sink);
}

}  // namespace wheelgate
