// What Android's loader refuses, after android-changes-for-ndk-developers.md in bionic's source.

#include <algorithm>

#include "analysis/extensions.h"
#include "analysis/python_library.h"
#include "loader/refusals.h"

namespace wheelgate {
namespace {

// bionic names its symbol versions after the letters of Android's releases, and from level 36 on after the level.
uint64_t level_of(std::string_view version) {
  constexpr std::pair<std::string_view, uint64_t> levels[] = {{"N", 24}, {"O", 26}, {"OMR1", 27}, {"P", 28}, {"Q", 29},
                                                              {"R", 30}, {"S", 31}, {"T", 33},    {"U", 34}, {"V", 35}};
  if (!version.starts_with("LIBC_")) return 0;
  version.remove_prefix(5);
  const auto found = std::ranges::find(levels, version, &std::pair<std::string_view, uint64_t>::first);
  return found != std::end(levels) ? found->second : parse_number(version).value_or(0);
}

void add_too_new(const Binary& binary, uint64_t level, std::vector<Refusal>& refusals) {
  const ElfDetails& elf = *binary.elf();
  const size_t before = refusals.size();
  const auto needs = [&](bool holds, uint64_t first, std::string_view code, std::string_view what) {
    if (holds && level < first)
      refusals.push_back({std::string(code), text("{} needs API level {}, but the tag is for {}", what, first, level)});
  };
  needs(elf.has_only_gnu_hash, 23, "gnu-hash", "a GNU hash table without the older one");
  needs(elf.has_android_relocations, 23, "android-relocations", "the packing of its relocations");
  needs(elf.has_android_relr, 28, "relr", "the packing of its relocations");
  needs(elf.has_relr, 30, "relr", "the packing of its relocations");
  needs(elf.tls_size > 0, 29, "elf-tls", "its segment of thread-local variables");
  for (const Symbol& symbol : binary.imports)
    needs(symbol.binding == Binding::strong, level_of(symbol.version), symbol.name, "the symbol");
  if (refusals.size() == before && elf.android_api > level) {
    refusals.push_back({"api-level",
                        text("it was built for API level {}, but the tag is for {}", elf.android_api, level),
                        Mitigation::loads_today});
  }
}

}  // namespace

std::optional<Refusal> unlinked_python_refusal(const LoadGraph& graph, int object) {
  const Installation& installation = *graph.installation;
  const Binary& binary = *installation.objects()[object].binary;
  if (!is_importable(installation.analysis, binary)) return std::nullopt;
  for (const Library& library : binary.libraries) {
    const std::optional<PythonLibrary> linked = python_library(library.name);
    if (!linked) continue;
    const std::vector<Interpreter>& pythons = interpreters_of(installation.analysis);
    const auto is_same = [&](const Interpreter& python) { return python.minor == linked->minor; };
    if (!linked->minor || pythons.empty() || std::ranges::any_of(pythons, is_same)) return std::nullopt;
    return Refusal{"python-library",
                   text("it links {}, and the package is for {}", library.name, pythons.front().title())};
  }
  if (std::ranges::none_of(binary.imports, is_python_symbol, &Symbol::name)) return std::nullopt;
  // bionic also looks in what the module's libraries link.
  if (binary.elf() != nullptr) {
    for (const int other : graph.walks[graph.first_walk[object]].objects) {
      for (const Library& library : installation.objects()[other].binary->libraries) {
        if (python_library(library.name)) return std::nullopt;
      }
    }
  }
  return Refusal{"python-library",
                 text("a module for {} must link to Python's library", binary.elf() != nullptr ? "Android" : "iOS")};
}

// What bionic forbids goes by the level that the app targets, which is a recent one in any app that a store accepts.
std::vector<Refusal> bionic_refusals(const LoadGraph& graph, int object) {
  const Binary& binary = *graph.installation->objects()[object].binary;
  const ElfDetails& elf = *binary.elf();
  std::vector<Refusal> refusals;
  const auto forbid = [&](bool holds, std::string_view code, std::string_view what) {
    if (holds) refusals.push_back({std::string(code), text("Android refuses {}", what)});
  };
  forbid(elf.has_text_relocations, "text-relocations", "a file whose code is relocated; compile with -fPIC");
  forbid(elf.has_writable_code, "writable-code", "a segment that is both writable and executable");
  forbid(elf.lacks_section_headers && binary.kind == BinaryKind::library, "no-section-headers",
         "a library without section headers");
  forbid(!elf.initial_exec_variables.empty() && graph.is_loaded_by_python[object], "static-tls",
         "initial-exec thread-local variables in a library that is opened later");
  add_too_new(binary, graph.installation->platform.floor[0], refusals);
  if (auto refusal = unlinked_python_refusal(graph, object)) refusals.push_back(std::move(*refusal));
  return refusals;
}

}  // namespace wheelgate
