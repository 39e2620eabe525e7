#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/marker.h"
#include "model/name.h"
#include "model/specifier.h"

namespace wheelgate {

// A PEP 508 dependency: `name[extras] specifiers ; marker`, or `name[extras] @ url ; marker`.
struct Requirement {
  std::string name;                 // normalised
  std::vector<std::string> extras;  // those asked of the dependency; normalised and sorted
  SpecifierSet specifiers;
  std::string url;
  std::optional<Marker> marker;
};

// Also takes the older `name (>=1)`. Throws a `malformed` Error that says what was expected where.
Requirement parse_requirement(std::string_view source);

// One spelling, whatever the case, spacing, quotes and order of clauses: `foo-bar[a,b]<2,>=1.0; os_name == "nt"`.
std::string to_string(const Requirement& requirement);
// The same without the trailing zeros of versions, so that it is equal for requirements that mean the same.
std::string comparison_key(Requirement requirement);

}  // namespace wheelgate
