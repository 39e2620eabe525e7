#pragma once

// The packages that come with a package: what it requires on its platform, and what those require in turn, as far
// as they are among the inputs.

#include "analysis/analysis.h"

namespace wheelgate {

struct Dependency {
  const Package* package = nullptr;  // null unless it is among the inputs
  std::string through;               // the package that requires it; empty for the audited one
  bool is_extra = false;             // only installed with an extra
  // Whether the audited package may link it: it requires it itself, or through packages that hold no code.
  bool is_direct = false;
};

// By normalised name.
using Dependencies = std::map<std::string, Dependency, std::less<>>;

Dependencies dependencies_of(const Analysis& analysis, std::span<const Package* const> alongside);

// The packages alongside that could be installed with this one: other projects, for the same system and machine.
std::vector<const Package*> installable_beside(const Analysis& analysis);

// By their tags alone.
bool may_install_together(const Package& a, const Package& b);

struct RequiredName {
  std::string name;  // normalised
  std::vector<std::string> extras;
};

// What some user of a package may need with one of its extras, or with none (""). With no `extra`, with any.
std::vector<RequiredName> required_names(const Package& package, const std::optional<std::string>& extra = {});

// The package's requirement that rules out the version of `other`, if one does.
std::optional<std::string> refusing_requirement(const Analysis& analysis, const Package& other);

}  // namespace wheelgate
