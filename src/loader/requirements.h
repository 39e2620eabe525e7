#pragma once

// The packages that come with a package: what it requires on its platform, and what those require in turn, as far
// as they are at hand.

#include <map>
#include <span>
#include <string>
#include <vector>

#include "model/package.h"
#include "model/requirement.h"

namespace wheelgate {

struct Requisite {
  const Package* package = nullptr;  // null unless it is at hand
  std::string through;               // the package that requires it; empty for the audited one
  bool is_extra = false;             // only installed with an extra
  // Whether the audited package may link it: it requires it itself, or through packages that hold no code.
  bool is_direct = false;
};

// By normalised name.
using Requisites = std::map<std::string, Requisite, std::less<>>;

Requisites requisites_of(const Package& package, std::span<const Package* const> alongside);

// Whether its marker may hold for some user of a wheel with those tags. With no tags, it may.
bool may_apply(const Requirement& requirement, const std::vector<std::string>& pythons,
               const std::vector<std::string>& abis, const std::vector<std::string>& platforms);

// Those of `candidates` that could be installed beside `package`: other projects, for the same system and machine.
std::vector<const Package*> installable_beside(const Package& package, std::span<const Package> candidates);

}  // namespace wheelgate
