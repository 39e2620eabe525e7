#include "analysis/bundled.h"
#include "analysis/claims.h"
#include "checks/platform/vc_runtime.h"

namespace wheelgate {
namespace {

// One value for each DLL, since a large wheel has hundreds of files that need the same one.
void missing_redistributables(const Context& context, Sink& sink) {
  std::map<std::string, std::vector<std::string>> users;
  for (const Member& member : context.package.members) {
    for (const Binary& binary : member.binaries) {
      if (!is_windows_code(context, binary)) continue;
      for (const Library& library : binary.libraries) {
        const std::string name = lower(library.name);
        if (!needs_redistributable(context, library)) continue;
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

const RegisterFacts needs_vc_redistributable_facts{
    {.name = "needs-vc-redistributable",
     .summary = "Each DLL of the Visual C++ redistributable that the package imports, and that neither it, Python nor "
                "a dependency supplies.",
     .reads = Reads::binaries,
     .skip = unless_windows_package,
     .of_package = missing_redistributables},
};

}  // namespace

}  // namespace wheelgate
