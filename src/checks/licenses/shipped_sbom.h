#pragma once

// What an SBOM in a wheel claims, whether it is CycloneDX or SPDX 2.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace wheelgate {

struct ShippedSbom {
  struct Entry {
    std::string name;
    std::string version;
    std::string purl_type;  // "pypi", "cargo"; empty if it has no package URL
    std::string purl_name;
    std::string sha256;  // in lower case
    bool is_file = false;
  };

  std::optional<Entry> subject;
  std::vector<Entry> entries;
  bool claims_to_be_complete = false;
};

// Nothing for JSON-LD, which is what SPDX 3 is. Throws a `malformed` Error if the text is not JSON, or lacks what its
// standard requires of the fields that are read.
std::optional<ShippedSbom> parse_shipped_sbom(std::string_view json);

}  // namespace wheelgate
