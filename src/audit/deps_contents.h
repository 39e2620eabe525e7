#pragma once

// `deps --deep`: fetches what each target would install, verifies its hashes and audits the wheels together.

#include "audit/packages.h"
#include "index/registry.h"

namespace wheelgate {

// A pick whose hash is wrong becomes "nothing", and one whose wheel breaks a rule notes the rule. The result has each
// wheel and each finding once, however many targets share it.
Audit audit_contents(Run& run, const Registry& registry, const Policy& policy, std::span<InstallPlan> plans,
                     bool keeps_warnings);

// Forgets the broken rules whose findings are all waived.
void drop_waived(const Audit& audit, std::span<InstallPlan> plans);

}  // namespace wheelgate
