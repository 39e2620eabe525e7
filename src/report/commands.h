#pragma once

// The commands that a report prints below a finding. Each can be pasted into a POSIX shell, in the folder of the audit.

#include "model/outcome.h"
#include "policy/rule.h"

namespace wheelgate {

struct PrintedCommand {
  std::string_view label;  // "see it"
  std::string line;        // printable
};

// Nothing where the package is not a file or folder on this machine.
std::optional<PrintedCommand> see_command(const Rule& rule, const PackageEntry& package, const std::string& member);
std::optional<PrintedCommand> repair_command(const Advice& advice, const PackageEntry& package);

}  // namespace wheelgate
