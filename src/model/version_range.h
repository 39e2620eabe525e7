#pragma once

#include <set>

#include "model/dotted_version.h"
#include "model/match_spec.h"
#include "model/specifier.h"

namespace wheelgate {

// The final releases that some PEP 440 specifiers and conda match specs all admit. With none of them, it holds all.
//
// A range can begin only at a version that one of its clauses names, or just after it. So `lowest` has only those few
// to try: for `>2.17,!=2.17.*` they are 2.17, 2.17.1 and 2.18.
class VersionRange {
 public:
  void narrow(const SpecifierSet& specifiers);
  void narrow(const MatchSpec& spec);

  bool contains(const DottedVersion& version) const;
  // The lowest version in the range that is not below `from`.
  std::optional<DottedVersion> lowest(const DottedVersion& from = {0}) const;
  // Whether it holds any release of a series such as 3.12.
  bool has_series(const DottedVersion& series) const;

 private:
  void add_edge(const DottedVersion& named);

  SpecifierSet specifiers_;
  std::vector<MatchSpec> specs_;
  std::set<DottedVersion> edges_;
};

// Installers ignore a Requires-Python that is not valid, so that gives all versions.
VersionRange parse_python_range(std::string_view requires_python);

}  // namespace wheelgate
