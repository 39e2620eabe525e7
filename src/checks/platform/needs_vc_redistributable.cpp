#include "analysis/bundled.h"
#include "analysis/claims.h"
#include "analysis/interpreters.h"
#include "analysis/metadata.h"
#include "checks/platform/vc_runtime.h"
#include "knowledge/binaries.h"

namespace wheelgate {
namespace {

bool python_ships(const Context& context, std::string_view dll) {
  const auto& shipped = context.table<VcRuntimeTable>().with_python;
  const auto range = shipped.find(dll);
  if (range == shipped.end()) return false;
  const std::vector<Interpreter>& pythons = interpreters_of(context);
  // A package that names no Python may count only on what all of them bring.
  if (pythons.empty()) return range->second.contains({2, 7}) && range->second.contains({3, 99});
  return std::ranges::all_of(pythons,
                             [&](const Interpreter& python) { return range->second.contains(python.version()); });
}

bool depends_on_runtime(const Context& context) {
  const std::vector<Pattern>& providers = context.table<VcRuntimeTable>().providers;
  const auto provides = [&](const auto& dependency) { return is_among(providers, dependency.name); };
  return std::ranges::any_of(declared_by(context).depends, provides) ||
         std::ranges::any_of(declared_by(context).requirements, provides);
}

// One value for each DLL, since a large wheel has hundreds of files that need the same one.
void missing_redistributables(const Context& context, Sink& sink) {
  if (depends_on_runtime(context)) return;
  std::map<std::string, std::vector<std::string>> users;
  for (const Member& member : context.package.members) {
    for (const Binary& binary : member.binaries) {
      if (!is_windows_code(context, binary)) continue;
      for (const Library& library : binary.libraries) {
        const std::string name = lower(library.name);
        if (library.kind == LibraryKind::delay || python_ships(context, name)) continue;
        if (!is_among(context.table<VcRuntimeTable>().redistributable, name)) continue;
        if (!is_supplied(context, binary, name)) users[name].emplace_back(base_name(member.path));
      }
    }
  }
  for (const auto& [name, files] : users) sink.add({.text = name, .detail = "needed by " + samples_of(files)});
}

std::optional<SkipReason> unless_windows_package(const Context& context) {
  if (claims_os(context, Os::windows)) return std::nullopt;
  return not_applicable("not a wheel or conda package for Windows");
}

const RegisterFacts registration{
    {.name = "needs-vc-redistributable",
     .summary = "Each DLL of the Visual C++ redistributable that the package imports, and that neither it, Python nor "
                "a dependency supplies.",
     .reads = Reads::binaries,
     .skip = unless_windows_package,
     .of_package = missing_redistributables},
};

}  // namespace

}  // namespace wheelgate
