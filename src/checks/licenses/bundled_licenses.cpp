#include "checks/licenses/bundled_licenses.h"

#include <set>

#include "analysis/roles.h"
#include "facts/applicability.h"

namespace wheelgate {

void plan_licenses(const Probe& /*asked*/, const Knowledge& tables, ScanPlan& plan) {
  plan_components(tables, plan);
  plan.texts.push_back(license_texts());
}

std::optional<SkipReason> unless_it_may_bundle(const Context& context) {
  return unless_it_declares(context).or_else([&] { return unless_native(context); });
}

std::vector<const Component*> licensed_components(const Context& context) {
  std::vector<const Component*> components;
  std::set<std::pair<std::string_view, std::string_view>> seen;
  for (const Component& component : components_of(context)) {
    if (component.license.empty() || if_not_for_users(context, *component.member)) continue;
    if (seen.emplace(component.name, component.license).second) components.push_back(&component);
  }
  return components;
}

Value finding_about(const Component& component, std::string detail) {
  return {.text = component.name,
          .file = component.member->path,
          .attributes = {{"license", component.license}},
          .detail = std::move(detail)};
}

}  // namespace wheelgate
