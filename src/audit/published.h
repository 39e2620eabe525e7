#pragma once

// From NAME==VERSION to packages, for `release` and `diff`.

#include "audit/packages.h"
#include "index/registry.h"

namespace wheelgate {

// Whether an operand that may also be a path is to be looked up on the index.
bool names_release(const std::string& operand);

// The settings of pip and uv, under those of the command line and the rule file.
InstallerSettings with_options(InstallerSettings settings, const IndexOptions& index, const Policy& policy);

// The user's indexes or channels. Throws a `usage` Error if none is set.
RegistrySettings registry_settings(const IndexOptions& index, const Policy& policy);

struct Published {
  IndexRelease release;  // with what reading each file showed; it has no files if it was not found
  Results results;
};

// Waits, as long as --wait allows, for the release and for each of the local `copies` to be in it. Then reads and
// judges each file. A release that cannot be found is an error in the audit.
Published audit_published(Run& run, Registry& registry, const std::string& wanted, std::span<const std::string> copies,
                          const Policy& policy, const Selection& selection);

}  // namespace wheelgate
