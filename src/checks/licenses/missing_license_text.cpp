#include "checks/licenses/bundled_licenses.h"
#include "model/name.h"

namespace wheelgate {
namespace {

void without_text(const Context& context, Sink& sink) {
  for (const Component* component : licensed_components(context)) {
    // A package of the library itself has its licence as its own.
    const std::string own = normalize_name(context.package.name);
    const std::string name = normalize_name(component->name);
    if ((own == name || own == "lib" + name) && has_license_file(context)) continue;
    if (!is_named_in_license_files(context, *component))
      sink.add(finding_about(*component, text("is under {}; no licence file names it", component->license)));
  }
}

const RegisterFacts missing_license_text_facts{
    {.name = "missing-license-text",
     .summary = "Each bundled component with a known licence that no licence file names, in its path or its text.",
     .attributes = {"license"},
     .reads = Reads::binaries,
     .plan = plan_licenses,
     .skip = unless_it_may_bundle,
     .of_package = without_text},
};

}  // namespace
}  // namespace wheelgate
