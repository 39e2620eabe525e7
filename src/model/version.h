#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/version_number.h"

namespace wheelgate {

// A Python package's version, as PEP 440 defines it: [N!]N(.N)*[{a|b|rc}N][.postN][.devN][+local].
struct Version {
  struct Pre {
    std::string phase;  // "a", "b" or "rc"
    VersionNumber number;
    auto operator<=>(const Pre&) const = default;
  };

  VersionNumber epoch;
  std::vector<VersionNumber> release;
  std::optional<Pre> pre;
  std::optional<VersionNumber> post;
  std::optional<VersionNumber> dev;
  std::string local;  // normalised: "cu124.1"

  bool is_prerelease() const { return pre || dev; }
  // Zero past the end of `release`.
  VersionNumber part(size_t index) const { return index < release.size() ? release[index] : VersionNumber(); }
  Version without_local() const;

  // 1.0 equals 1.0.0.
  std::weak_ordering operator<=>(const Version& other) const;
  bool operator==(const Version& other) const { return (*this <=> other) == 0; }
};

// Takes every spelling that PEP 440 allows, such as "v1.0-Alpha_2".
std::optional<Version> parse_version(std::string_view source);
// The normal form, "1.0a2".
std::string to_string(const Version& version);

}  // namespace wheelgate
