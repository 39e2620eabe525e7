#pragma once

#include "engine/fact_summary.h"
#include "secrets/redactor.h"

namespace wheelgate {

// These put *** for the credentials in all that a report, a baseline or a snapshot is made of.
void hide_secrets(Audit& audit, const Redactor& redactor);
// Whatever is compared with a snapshot must go through this too.
void hide_secrets(std::span<FactSummary> summaries, const Redactor& redactor);
// The texts of rules and waivers. Their patterns stay as they are.
void hide_secrets(Policy& policy, const Redactor& redactor);

}  // namespace wheelgate
