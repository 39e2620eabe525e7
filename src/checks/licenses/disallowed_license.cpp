#include "checks/licenses/bundled_licenses.h"
#include "facts/applicability.h"

namespace wheelgate {
namespace {

void disallowed(const Context& context, Sink& sink) {
  const std::vector<Pattern>& allowed = context.table<LicensesTable>().allowed;
  const auto is_allowed = [&](const std::vector<std::string>& choice) {
    return std::ranges::all_of(choice, [&](const std::string& id) { return find_match(allowed, id) != nullptr; });
  };
  for (const Component* component : licensed_components(context)) {
    if (std::ranges::none_of(license_choices(component->license), is_allowed))
      sink.add(finding_about(*component, "is under " + component->license));
  }
}

const RegisterFacts disallowed_license_facts{
    {.name = "disallowed-license",
     .summary = "Each bundled component that offers no licence from the list `data.licenses.allowed`.",
     .attributes = {"license"},
     .reads = Reads::binaries,
     .plan = plan_licenses,
     .skip = unless_native,
     .of_package = disallowed},
};

}  // namespace
}  // namespace wheelgate
