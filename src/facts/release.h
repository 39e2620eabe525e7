#pragma once

// What the facts about a whole release, and about the change between two, are given. The packages themselves are
// gone by then: only the facts named in Fact::uses are left of them.

#include "facts/fact.h"
#include "model/identity.h"

namespace wheelgate {

struct IndexRelease;

struct ReleasePackage {
  Identity identity;
  std::map<std::string_view, std::span<const Value>> facts;

  std::span<const Value> values(std::string_view fact) const { return facts.at(fact); }
  // Each value of a field of the fact `metadata`, whatever the case of its name.
  std::vector<std::string> metadata(std::string_view field) const;
};

// The packages of one name and version, whatever their local versions, sorted by file.
struct ReleaseContext {
  std::vector<ReleasePackage> packages;
  const Knowledge* knowledge = nullptr;
  std::span<const std::string> targets;
  bool is_whole = true;                 // false where the user has plainly given only a part, such as one wheel
  bool is_in_wheelhouse = false;        // it has no sdist, and lies among other projects
  const IndexRelease* index = nullptr;  // what the index said, if the release is from one

  template <typename Table>
  const Table& table() const {
    return knowledge->get<Table>();
  }
};

// The notes for a value that some packages have and others lack.
std::vector<std::string> sides_of(std::span<const std::string> with, std::span<const std::string> without);

inline SkipReason not_from_index() { return not_applicable("only for `wheelgate release`"); }

struct ChangeContext {
  ReleaseContext before;
  ReleaseContext after;
  // Each new package that has a predecessor, with that.
  std::vector<std::pair<const ReleasePackage*, const ReleasePackage*>> pairs;
};

}  // namespace wheelgate
