#include "checks/platform/vc_runtime.h"

#include "analysis/claims.h"
#include "analysis/interpreters.h"
#include "analysis/metadata.h"
#include "knowledge/binaries.h"

namespace wheelgate {
namespace {

bool python_ships(const Analysis& analysis, std::string_view dll) {
  const auto& shipped = analysis.table<VcRuntimeTable>().with_python;
  const auto range = shipped.find(dll);
  if (range == shipped.end()) return false;
  const std::vector<Interpreter>& pythons = interpreters_of(analysis);
  // A package that names no Python may count only on what all of them bring.
  if (pythons.empty()) return range->second.contains({2, 7}) && range->second.contains({3, 99});
  return std::ranges::all_of(pythons,
                             [&](const Interpreter& python) { return range->second.contains(python.version()); });
}

bool depends_on_runtime(const Analysis& analysis) {
  const std::vector<Pattern>& providers = analysis.table<VcRuntimeTable>().providers;
  const auto provides = [&](const auto& dependency) { return is_among(providers, dependency.name); };
  return std::ranges::any_of(declared_by(analysis).depends, provides) ||
         std::ranges::any_of(declared_by(analysis).requirements, provides);
}

}  // namespace

bool needs_redistributable(const Analysis& analysis, const Library& library) {
  return library.kind != LibraryKind::delay &&
         is_among(analysis.table<VcRuntimeTable>().redistributable, library.name) &&
         !python_ships(analysis, lower(library.name)) && !analysis.shared<depends_on_runtime>();
}

bool is_among(const std::vector<Pattern>& patterns, std::string_view name) {
  return find_match(patterns, lower(name)) != nullptr;
}

bool is_windows_code(const Context& context, const Binary& binary) {
  return binary.format() == BinaryFormat::pe && is_promised(context, binary);
}

DottedVersion toolset_of(const Binary& binary) {
  return {binary.pe()->linker_version[0], binary.pe()->linker_version[1] / 10};
}

const Linked* newest_user(const Context& context, const Binary& runtime, bool counts_programs) {
  const Linked* newest = nullptr;
  for (const Linked& user : dependents_of(context, runtime)) {
    if ((user.binary->kind != BinaryKind::library && !counts_programs) || !is_windows_code(context, *user.binary))
      continue;
    if (newest == nullptr || toolset_of(*user.binary) > toolset_of(*newest->binary)) newest = &user;
  }
  return newest;
}

std::optional<SkipReason> unless_windows_wheel(const Context& context) {
  if (claims_os(context, Os::windows) && !context.package.conda) return std::nullopt;
  return not_applicable("not a wheel for Windows");
}

}  // namespace wheelgate
