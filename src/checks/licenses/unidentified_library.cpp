#include <set>

#include "checks/licenses/bundled_licenses.h"
#include "model/identity.h"

namespace wheelgate {
namespace {

// auditwheel and delvewheel copy into NAME.libs, and delocate into .dylibs.
bool was_copied_in(const Member& member) {
  const std::string_view folder = folder_name(member.path);
  return !member.binaries.empty() && (folder.ends_with(".libs") || folder.ends_with(".dylibs"));
}

void unknown_licenses(const Context& context, Sink& sink) {
  std::set<const Member*> known;
  for (const Component& component : components_of(context)) {
    if (component.is_shared && !component.license.empty()) known.insert(component.member);
  }
  for (const Member& member : context.package.members) {
    if (was_copied_in(member) && !known.contains(&member))
      sink.add({.text = stable_path(base_name(member.path), {}), .file = member.path});
  }
}

const RegisterFacts unidentified_library_facts{
    {.name = "unknown-license",
     .summary = "Each library that a repair tool has copied into a wheel, and whose licence is not known.",
     .reads = Reads::binaries,
     .plan = plan_licenses,
     .skip = unless_it_may_bundle,
     .of_package = unknown_licenses},
};

}  // namespace
}  // namespace wheelgate
