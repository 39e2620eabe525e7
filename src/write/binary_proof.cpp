// The proof knows nothing of how the editors work. It compares what the readers find before and after.

#include "write/binary_proof.h"

#include <ranges>
#include <tuple>

#include "base/limits.h"
#include "binary/lief.h"

namespace wheelgate {
namespace {

std::string_view renamed(const SliceEdit& edit, std::string_view name) {
  const auto found = edit.renames.find(name);
  return found == edit.renames.end() ? name : found->second;
}

void compare_names(const Binary& before, const Binary& after, const SliceEdit& edit) {
  std::vector<Library> libraries = before.libraries;
  std::erase_if(libraries, [&](const Library& library) { return edit.removed.contains(library.name); });
  if (!std::ranges::equal(libraries, after.libraries, [&](const Library& a, const Library& b) {
        return renamed(edit, a.name) == b.name && a.kind == b.kind;
      }))
    malformed("it does not link the planned libraries");
  if (after.soname != edit.soname.value_or(before.soname)) malformed("it does not have the planned name");
  if (!std::ranges::equal(
          edit.search_paths.value_or(before.search_paths), after.search_paths,
          [](const SearchPath& a, const SearchPath& b) { return a.path == b.path && a.is_runpath == b.is_runpath; }))
    malformed("it does not have the planned search path");
}

void compare_symbols(const Binary& before, const Binary& after, const SliceEdit& edit) {
  const auto is_same = [&](const Symbol& a, const Symbol& b) {
    const auto key = [](const Symbol& s) {
      return std::tie(s.name, s.version, s.address, s.ordinal, s.binding, s.type, s.is_hidden_version);
    };
    return key(a) == key(b) && renamed(edit, a.library) == b.library;
  };
  if (!std::ranges::equal(before.exports, after.exports, is_same)) malformed("its exports have changed");
  if (!std::ranges::equal(before.imports, after.imports, is_same)) malformed("its imports have changed");
  if (before.elf() != nullptr && !std::ranges::equal(before.elf()->version_needs, after.elf()->version_needs,
                                                     [&](const VersionNeed& a, const VersionNeed& b) {
                                                       return renamed(edit, a.library) == b.library &&
                                                              a.version == b.version;
                                                     }))
    malformed("its version needs have changed");
}

struct Slice {
  const ReadBinary& file;
  const Binary& binary;
};

uint64_t count_changed_bytes(const Slice& before, const Section& old, const Slice& after, const Section& now) {
  constexpr uint64_t step = 4 << 20;
  uint64_t count = 0;
  for (uint64_t at = 0; at < old.size; at += step) {
    const uint64_t size = std::min(step, old.size - at);
    const std::string_view a = Bytes(before.file.bytes).slice(before.binary.offset + old.offset + at, size).view();
    const std::string_view b = Bytes(after.file.bytes).slice(after.binary.offset + now.offset + at, size).view();
    if (a != b) {
      for (size_t i = 0; i < size; ++i) count += a[i] != b[i] ? 1 : 0;
    }
    before.file.release(a);
    after.file.release(b);
  }
  return count;
}

void compare_contents(const Slice& before, const Slice& after, const SliceEdit& edit) {
  // A PE file's import tables lie among its data. Each has one address for each DLL, and the load flags take two bytes.
  const bool is_pe = before.binary.pe() != nullptr;
  uint64_t allowed = is_pe ? 4 * before.binary.libraries.size() + (edit.clears_load_flags ? 2 : 0) : 0;
  std::multimap<uint64_t, const Section*> by_address;
  for (const Section& section : after.binary.sections) by_address.emplace(section.address, &section);
  for (const Section& old : before.binary.sections) {
    const bool is_content = old.role != Section::Role::other && old.role != Section::Role::debug;
    if (!is_content || old.size == 0 || old.name.empty() || old.name == ".interp") continue;
    const auto [first, last] = by_address.equal_range(old.address);
    const auto now = std::find_if(first, last, [&](const auto& entry) {
      return entry.second->size >= old.size && (is_pe || entry.second->name == old.name);
    });
    if (now == last) malformed("section {} has moved", old.name);
    const uint64_t changed = count_changed_bytes(before, old, after, *now->second);
    if (changed > allowed) malformed("section {} has changed", old.name);
    allowed -= changed;
  }
  if (before.binary.elf() != nullptr && before.binary.elf()->interpreter != after.binary.elf()->interpreter)
    malformed("its interpreter has changed");
}

std::vector<LiefLinkage> read_by_lief(const ReadBinary& file) {
  std::vector<LiefLinkage> slices = reread_with_lief(file.bytes);
  file.release(file.bytes);
  const auto agrees = [](const LiefLinkage& theirs, const Binary& ours) {
    return theirs.soname == ours.soname &&
           std::ranges::equal(theirs.libraries, ours.libraries, {}, {}, &Library::name) &&
           std::ranges::equal(theirs.search_paths, ours.search_paths, {}, {}, &SearchPath::path);
  };
  if (!std::ranges::equal(slices, file.slices, agrees)) malformed("LIEF finds other names in it than wheelgate does");
  return slices;
}

}  // namespace

std::optional<std::string> confirm_with_lief(const ReadBinary& before, const ReadBinary& after,
                                             const PlannedBinary& planned) {
  std::vector<LiefLinkage> old;
  try {
    old = read_by_lief(before);
    auto kept = std::views::zip(before.slices, old) | std::views::filter([&](const auto& slice) {
                  return !planned.is_bundled ||
                         std::ranges::contains(planned.slices, std::get<0>(slice).offset, &SliceEdit::offset);
                });
    old = kept | std::views::values | std::ranges::to<std::vector>();
    enforce(Limit::reread_size, after.bytes.size(), "the size of a file for LIEF to read");
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::io) throw;
    return error.what();
  }
  const auto has_same_symbols = [](const LiefLinkage& a, const LiefLinkage& b) {
    return a.exports == b.exports && a.imports == b.imports;
  };
  if (!std::ranges::equal(old, read_by_lief(after), has_same_symbols)) malformed("LIEF finds other symbols in it");
  return std::nullopt;
}

void prove_edit(const ReadBinary& before, const ReadBinary& after, const PlannedBinary& planned) {
  const SliceEdit no_edit;
  size_t count = 0;
  for (const Binary& old : before.slices) {
    const auto found = std::ranges::find(planned.slices, old.offset, &SliceEdit::offset);
    const bool is_edited = found != planned.slices.end();
    if (!is_edited && planned.is_bundled) continue;
    if (count == after.slices.size()) malformed("it has lost its {} slice", old.machine);
    const Binary& now = after.slices[count++];
    if (now.format() != old.format() || now.machine != old.machine || now.kind != old.kind)
      malformed("it is another kind of file");
    const SliceEdit& edit = is_edited ? *found : no_edit;
    compare_names(old, now, edit);
    compare_symbols(old, now, edit);
    compare_contents({before, old}, {after, now}, edit);
    if (is_edited && now.macho() != nullptr && now.macho()->signature == MachODetails::Signature::invalid)
      malformed("{}", now.macho()->signature_fault);
  }
}

}  // namespace wheelgate
