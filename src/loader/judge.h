#pragma once

// Decides what it means that a search found a library where it did, or did not find it.

#include "loader/graph.h"

namespace wheelgate {

// The first search, of those that matter most, in which a library was not found.
struct FailedSearch {
  int requester = -1;
  int need = 0;
  int entry = -1;
  int blamed = -1;
  std::optional<Mitigation> mitigation;  // as in Purpose
  std::vector<std::string> notes;
  // Where the search went that the audited package does not fill, as written.
  std::vector<std::string> open_places;
};

// A library that another binary has loaded into the process.
struct Preloaded {
  int object = -1;
  int entry = -1;
  bool is_sure = false;  // loaded on import, as far as can be seen
};

// Set if the library is always there, so that a search that does not find it has not failed.
std::optional<Link> provided_link(const Installation& installation, std::string_view name, Loader loader);

// `entry` is the file or link that the search found. `mitigation` is as in Purpose.
Link found_link(const Installation& installation, int requester, int target, const Node& entry,
                std::optional<Mitigation> mitigation);

// `preloaded` may be null.
Link judge_failure(const Installation& installation, FailedSearch search, const Preloaded* preloaded);

// A library of that name which the requester could load if it found it; else -1. `is_available` is as in Object.
int misplaced_copy(const Installation& installation, const Object& requester, std::string_view name,
                   bool is_available = true);

}  // namespace wheelgate
