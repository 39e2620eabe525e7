#pragma once

// An SBOM for a package that the caller has read itself. `sbom` in audit.h is the command.

#include "audit/audit.h"
#include "report/sbom.h"

namespace wheelgate {

// What the scan must have been asked for.
std::vector<Query> sbom_queries(const Policy& policy);

// Credentials are hidden. It has no hash of the package's own file, so it may be put inside it.
Sbom sbom_of(const Package& package, const Policy& policy, const Redactor& redactor);

// The clock would make two runs differ, so the time is the one that reproducible builds agree on, or else 1970.
uint64_t source_date();

}  // namespace wheelgate
