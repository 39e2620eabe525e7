#pragma once

// What the facts about a package's own declarations share.

#include <string>
#include <vector>

#include "facts/fact.h"
#include "model/match_spec.h"

namespace wheelgate {

inline constexpr const char* conda_index_file = "info/index.json";

std::optional<Excuse> unless_it_declares(const Context& context);

// The member that declares the package: METADATA, PKG-INFO or index.json. Empty if there is none.
std::string metadata_file(const Package& package);
// Each value of a field of METADATA or PKG-INFO.
std::vector<std::string> metadata_values(const Package& package, std::string_view field);
// Each string under a key of index.json, which may hold one or a list. Values of other kinds are left out.
std::vector<std::string> index_strings(const Package& package, std::string_view key);
// The valid entries of `depends`, or of another list of specs such as `constrains`.
std::vector<MatchSpec> conda_depends(const Package& package, std::string_view key = "depends");
// The first of `depends` that puts a version on Python. An abi3 package does so through `cpython`.
std::optional<MatchSpec> conda_python_bound(const Package& package);
bool is_noarch_python(const Package& package);

// Adds faults whose `harm` is certain if they are serious: an installer refuses the package, or its users get hurt.
struct Faults {
  Sink& sink;
  std::string file;

  void add(std::optional<Mitigation> mitigation, std::string value, std::string detail) const;
  void serious(std::string value, std::string detail) const { add(std::nullopt, std::move(value), std::move(detail)); }
  void mild(std::string value, std::string detail) const {
    add(Mitigation::installs_anyway, std::move(value), std::move(detail));
  }
};

}  // namespace wheelgate
