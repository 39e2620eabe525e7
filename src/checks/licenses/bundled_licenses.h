#pragma once

// What the checks of the bundled components' licences share.

#include "analysis/licenses.h"
#include "facts/fact.h"

namespace wheelgate {

// Asks for the components and the texts of the licence files.
void plan_licenses(const Probe& asked, const Knowledge& tables, ScanPlan& plan);
std::optional<SkipReason> unless_it_may_bundle(const Context& context);

// Each component with a known licence, once, in a file that users get to run.
std::vector<const Component*> licensed_components(const Context& context);

// A finding about the component, whose value stays the same when its version changes.
Value finding_about(const Component& component, std::string detail);

}  // namespace wheelgate
