#pragma once

// Where a release on an index says that it can be installed.

#include <span>
#include <vector>

#include "base/tree.h"
#include "loader/installer.h"

namespace wheelgate {

// A claim is broken if a requirement fails for every one of its installers to which it applies. So a wheel for
// Python 3.9 and later promises 3.9, and some Python, but not that its dependencies keep up with the newest.
struct Claim {
  const PublishedFile* file = nullptr;  // null if the installer takes none of the release's files
  std::vector<Installer> installers;
  bool is_stated = true;  // false for one of the platforms that `any` may or may not have been meant to cover
};

// `table` is open-claims.toml. With `systems`, which must outlive the result, the claims are about those alone.
std::vector<Claim> claims_of(const IndexRelease& release, const Tree& table, std::span<const TargetSystem> systems);

}  // namespace wheelgate
