#pragma once

#include "audit/audit.h"
#include "write/wheel_writer.h"

namespace wheelgate {

// Adds what says where a repaired wheel's code comes from: an SBOM as in PEP 770, and the licence texts that the build
// machine has for the bundled libraries.
void add_provenance(WheelWriter& writer, const RepairPlan& plan, const std::string& sysroot, const Policy& policy,
                    const Redactor& redactor);

}  // namespace wheelgate
