#pragma once

// Where a release on an index says that it can be installed.

#include "analysis/installer.h"
#include "knowledge/publishing.h"

namespace wheelgate {

// A claim is broken if a requirement fails for every one of its installers to which it applies. So a wheel for
// Python 3.9 and later promises 3.9, and some Python, but not that its dependencies keep up with the newest.
struct InstallClaim {
  const PublishedFile* file = nullptr;  // null if the installer takes none of the release's files
  std::vector<Installer> installers;
  bool is_stated = true;  // false for one of the platforms that `any` may or may not have been meant to cover
};

// With `systems`, which must outlive the result, the claims are about those alone.
std::vector<InstallClaim> install_claims_of(const IndexRelease& release, const OpenClaimsTable& table,
                                            std::span<const TargetSystem> systems);

}  // namespace wheelgate
