// probe-binary [--symbols] [--strings PATTERN] [--cuts FILE] [--demangle NAME] [--lief FILE] [FILE]...
// Prints what the readers make of each file, as a JSON list.

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>

#include "base/demangle.h"
#include "base/tree.h"
#include "binary/lief.h"
#include "binary/read.h"

using namespace wheelgate;

namespace {

std::string_view map_file(const char* path) {
  const int descriptor = open(path, O_RDONLY);
  const off_t size = lseek(descriptor, 0, SEEK_END);
  const void* data = mmap(nullptr, size, PROT_READ, MAP_SHARED, descriptor, 0);
  close(descriptor);
  if (data == MAP_FAILED) fail(ErrorKind::io, "cannot map {}", path);
  return {static_cast<const char*>(data), static_cast<size_t>(size)};
}

void drop_pages(std::string_view stretch) {
  const size_t lead = reinterpret_cast<uintptr_t>(stretch.data()) % getpagesize();
  madvise(const_cast<char*>(stretch.data() - lead), stretch.size() + lead, MADV_DONTNEED);
}

Tree word(auto value, std::initializer_list<const char*> words) { return words.begin()[static_cast<int>(value)]; }

Tree row(std::initializer_list<Tree> cells) {
  Tree list = Tree::list();
  for (const Tree& cell : cells) list.push(cell);
  return list;
}

Tree rows(const auto& items, const auto& make) {
  Tree list = Tree::list();
  for (const auto& item : items) list.push(make(item));
  return list;
}

Tree show_symbol(const Symbol& s) {
  return row({s.name, word(s.binding, {"strong", "weak", "local"}), word(s.type, {"function", "data", "other"}),
              s.version, s.is_hidden_version, s.library, s.ordinal});
}

Tree show_library(const Library& l) { return row({l.name, word(l.kind, {"needed", "weak", "reexport", "delay"})}); }

Tree show_section(const Section& s) {
  return row({s.name, s.offset, s.size, word(s.role, {"code", "data", "gpu", "debug", "other"})});
}

Tree show_binary(const Binary& b) {
  const ElfDetails elf = b.elf() != nullptr ? *b.elf() : ElfDetails();
  const MachODetails macho = b.macho() != nullptr ? *b.macho() : MachODetails();
  const PeDetails pe = b.pe() != nullptr ? *b.pe() : PeDetails();
  return Tree::table({
      {"format", to_string(b.format())},
      {"kind", word(b.kind, {"executable", "library", "object", "debug", "other"})},
      {"machine", to_string(b.machine)},
      {"bits", b.bits},
      {"soname", b.soname},
      {"libraries", rows(b.libraries, show_library)},
      {"search_paths", rows(b.search_paths, [](auto& p) { return row({p.path, p.is_runpath}); })},
      {"exports", rows(b.exports, show_symbol)},
      {"imports", rows(b.imports, show_symbol)},
      {"symbols", rows(b.symbols, show_symbol)},
      {"strings", rows(b.strings, [](auto& s) { return row({s.offset, s.text}); })},
      {"sections", rows(b.sections, show_section)},
      {"interpreter", elf.interpreter},
      {"stack", word(elf.stack, {"unmarked", "executable", "not_executable"})},
      {"x86_64_level", elf.x86_64_level},
      {"segments", rows(elf.segments, [](auto& s) { return row({s.offset, s.address, s.alignment}); })},
      {"version_needs", rows(elf.version_needs, [](auto& n) { return row({n.library, n.version}); })},
      {"version_definitions", elf.version_definitions},
      {"platform", macho.platform},
      {"minimum_os", to_string(macho.minimum_os)},
      {"sdk", to_string(macho.sdk)},
      {"is_flat_namespace", macho.is_flat_namespace},
      {"signature", word(macho.signature, {"absent", "valid", "invalid", "unchecked"})},
      {"signature_fault", macho.signature_fault},
      {"debug_map_size", macho.debug_map_size},
      {"linker_version", to_string(pe.linker_version)},
      {"is_any_cpu", pe.is_any_cpu},
      {"is_hybrid", pe.is_hybrid},
  });
}

Tree show_file(const char* path, const ScanPlan& plan) {
  try {
    const Code code = read_code(map_file(path), path, plan, drop_pages);
    return Tree::table(
        {{"content", word(code.content, {"none", "text", "data", "binary", "static_archive", "foreign_code"})},
         {"binaries", rows(code.binaries, show_binary)}});
  } catch (const Error& error) {
    return Tree::table(
        {{"content", word(error.kind(), {"malformed", "unsupported", "limit", "io", "usage"})}, {"why", error.what()}});
  }
}

Tree show_rereading(std::string_view file) {
  try {
    return rows(reread_with_lief(file), [](const LiefLinkage& slice) {
      return Tree::table({{"soname", slice.soname},
                          {"libraries", slice.libraries},
                          {"search_paths", slice.search_paths},
                          {"exports", slice.exports},
                          {"imports", slice.imports}});
    });
  } catch (const Error& error) {
    return error.what();
  }
}

// The lengths at which a cut file is anything but malformed.
Tree show_cuts(std::string_view file) {
  Tree lengths = Tree::list();
  for (size_t length = 0; length < file.size(); ++length) {
    try {
      read_code(file.substr(0, length), "", {});
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::malformed) continue;
    }
    lengths.push(length);
  }
  return lengths;
}

}  // namespace

int main(int argc, char** argv) {
  ScanPlan plan{.verify_signatures = true};
  Tree shown = Tree::list();
  for (int i = 1; i < argc; ++i) {
    const std::string_view argument = argv[i];
    if (argument == "--symbols") {
      plan.symbols.emplace_back();
    } else if (argument == "--strings") {
      plan.strings.push_back({.patterns = {Pattern(argv[++i])}});
    } else if (argument == "--cuts") {
      shown.push(show_cuts(map_file(argv[++i])));
    } else if (argument == "--lief") {
      shown.push(show_rereading(map_file(argv[++i])));
    } else if (argument == "--demangle") {
      DemanglingBudget budget;
      shown.push(demangle(argv[++i], budget));
    } else {
      shown.push(show_file(argv[i], plan));
    }
  }
  std::fputs(to_json(shown).c_str(), stdout);
}
