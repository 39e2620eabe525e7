#include "loader/process_symbols.h"

#include <algorithm>

#include "analysis/bundled.h"
#include "analysis/extensions.h"

namespace wheelgate {
namespace {

// The CPythons that load the object. None if the package is for others as well, or for versions without end.
std::vector<DottedVersion> pythons_of(const LoadGraph& graph, int object) {
  const Analysis& analysis = graph.installation->analysis;
  const Binary& binary = *graph.installation->objects()[object].binary;
  const Extension* extension = extension_of(analysis, binary);
  const std::vector<const PlatformClaim*> claims = claims_on(analysis, binary);
  std::vector<DottedVersion> versions;
  if (!graph.is_loaded_by_python[object] || claims.empty()) return versions;
  const bool names_version = extension != nullptr && extension->tag.starts_with("cpython-");
  for (const Interpreter& python : interpreters_of(analysis)) {
    if (names_version && !can_import(python, *claims.front(), *extension)) continue;
    const bool is_exact =
        python.basis == Interpreter::Basis::exact_abi || python.basis == Interpreter::Basis::exact_version;
    if (python.implementation != "cp" || python.flags.contains('d') || (!is_exact && !names_version)) return {};
    versions.push_back(python.version());
  }
  return versions;
}

ProcessSymbol find_in_python(const LoadGraph& graph, int object, std::string_view name) {
  const auto& table = graph.installation->analysis.table<PythonExportsTable>();
  const auto group = table.group_of.find(name);
  const std::vector<DottedVersion> none;
  const std::vector<DottedVersion>& having = group == table.group_of.end() ? none : table.groups[group->second];
  // Every version has most of what a module imports.
  if (having.size() == table.versions.size()) return {true};
  // These depend on how Python was configured, and forbidden-system-symbol judges them.
  if (name.starts_with("PyFPE_") || name.contains("PyUnicodeUCS2_")) return {true};
  const std::vector<DottedVersion> pythons = pythons_of(graph, object);
  const auto may_have = [&](const DottedVersion& python) {
    if (table.versions.contains(python)) {
      // Private names differ between builds, and the table cannot know all of them.
      return having.empty() ? name.starts_with('_') : std::ranges::contains(having, python);
    }
    return having.empty() || python < *table.versions.rbegin() || having.back() == *table.versions.rbegin();
  };
  if (pythons.empty() || std::ranges::any_of(pythons, may_have)) return {true};
  if (having.empty()) return {};
  const DottedVersion& python = pythons.front();
  const auto later = std::ranges::upper_bound(having, python);
  return {.explanation = later != having.end()
                             ? text("came with Python {}, and the package is for {}", *later, python)
                             : text("was removed after Python {}, and the package is for {}", having.back(), python)};
}

}  // namespace

ProcessSymbol find_in_glibc(const Analysis& analysis, const DottedVersion& release, std::string_view name) {
  const auto& table = analysis.table<LibcSymbolsTable>();
  const auto added = table.glibc.find(name);
  if (added == table.glibc.end())
    return {.explanation = table.musl.contains(name) ? "is musl's, and glibc does not have it" : ""};
  if (!release.empty() && added->second > std::max(release, DottedVersion{2, 5}))
    return {.explanation = text("came with glibc {}, and the package is for {}", added->second, release)};
  const auto elsewhere = table.elsewhere.find(name);
  if (elsewhere == table.elsewhere.end()) return {true};
  const auto& [library, until] = elsewhere->second;
  if (!until.empty() && (release.empty() || release >= until)) return {true};
  return {.library = library,
          .explanation = text("is in {}{}, which the file does not link", library,
                              until.empty() ? "" : text(" before glibc {}", until))};
}

bool is_in_musl(const Analysis& analysis, const Binary& importer, std::string_view name) {
  // The table is of a 64-bit machine. The others have a second copy of each function that takes a time.
  return analysis.table<LibcSymbolsTable>().musl.contains(name) || analysis.table<MuslTable>().added.contains(name) ||
         (importer.bits == 32 && name.starts_with("__") && name.contains("64"));
}

ProcessSymbol find_in_process(const LoadGraph& graph, int object, std::string_view name) {
  const Installation& installation = *graph.installation;
  const Analysis& analysis = installation.analysis;
  const Object& importer = installation.objects()[object];
  if (name.starts_with("HPy") || name.starts_with("GraalPy")) return {true};
  if (is_python_symbol(name)) return find_in_python(graph, object, name);
  // Nothing lists what Pyodide's own module exports.
  if (importer.loader == Loader::emscripten || analysis.table<LibcSymbolsTable>().symbols.contains(name) ||
      analysis.table<SystemLibrariesTable>().process_symbols.contains(name))
    return {true};
  const bool states_libc =
      installation.platform.libc != Libc::unstated || named_libc(*importer.binary) != Libc::unstated;
  if (importer.loader == Loader::musl && states_libc) {
    if (is_in_musl(analysis, *importer.binary, name)) return {true};
    return {.explanation = find_in_glibc(analysis, {}, name).is_defined ? "is glibc's, and musl does not have it" : ""};
  }
  if (importer.loader != Loader::glibc || !states_libc)
    return {analysis.table<LibcSymbolsTable>().glibc.contains(name) || is_in_musl(analysis, *importer.binary, name)};
  DottedVersion oldest = oldest_claim(analysis).is_floor_assumed ? DottedVersion() : installation.platform.floor;
  for (const TargetSystem& system : targets_of(analysis)) {
    if (system.libc == Libc::glibc && (oldest.empty() || system.libc_version < oldest)) oldest = system.libc_version;
  }
  return find_in_glibc(analysis, oldest, name);
}

}  // namespace wheelgate
