#pragma once

// An SBOM for a package that the caller has read itself. `sbom` in audit.h is the command.

#include "audit/audit.h"

namespace wheelgate {

// What the scan must have been asked for.
ScanPlan sbom_scan_plan(const Policy& policy);

// CycloneDX in JSON, with credentials hidden. It has no hash of the package's own file, so it may be put inside it.
std::string cyclonedx_of(const Package& package, const Policy& policy, const Redactor& redactor);

}  // namespace wheelgate
