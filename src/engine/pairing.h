#pragma once

// Matches the packages, files and values of a new release with those of an old one.

#include "engine/fact_summary.h"

namespace wheelgate {

struct Pair {
  const FactSummary* before = nullptr;  // null if the old release has nothing like it
  const FactSummary* after = nullptr;
};

// Each new package with the old one that is most like it in format, system and Python; sorted by the new file.
std::vector<Pair> pair_packages(const FactSummaries& before, const FactSummaries& after);

// Positions among the values of the old and the new reading, sorted by file and text.
struct Delta {
  std::vector<size_t> removed;
  std::vector<size_t> added;
  size_t count_before = 0;  // of distinct values
};

// Files are matched by their stable paths; with `pools_files` it does not matter which file has a value.
Delta compare_values(const Pair& pair, const Query& query, bool pools_files);

// Calls `visit` with each value of `reading` that is at one of `positions`, and with its index in that list. The calls
// come in the order of the reading.
void each_value_at(const Reading& reading, std::span<const size_t> positions,
                   const std::function<void(size_t, const Value&)>& visit);

struct Resize {
  std::string file;  // empty for the package as a whole
  std::optional<uint64_t> before;
  std::optional<uint64_t> after;
};

// For a fact of sizes or numbers: its sum in each file that either side has.
std::vector<Resize> compare_amounts(const Pair& pair, const Query& query);

}  // namespace wheelgate
