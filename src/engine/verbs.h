#pragma once

// Each function returns the values that break a rule, with the reason in their detail.

#include "engine/reading.h"

namespace wheelgate {

// For `forbid` and `allow`: keeps only the values that break the rule, and spends for the memory that they and their
// report will take.
Keep keep_breaches(const Rule& rule);

// For a verb about one package. `other` is the reading of `equals`'s second fact.
std::vector<Value> breaches(const Rule& rule, Reading reading, const Reading& other);

// For a rule whose `files` select nothing.
std::vector<Value> unmatched_files(const Rule& rule, const Reading& reading);
bool is_unmatched_files(const Value& value);

struct PackageValues {
  std::string package;
  std::span<const Value> values;
};

// For `same-across`: each value that some of the packages have and others lack.
std::vector<Value> differences(std::span<const PackageValues> packages);

}  // namespace wheelgate
