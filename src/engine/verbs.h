#pragma once

// Each function returns the values that break a rule, with the reason in their detail.

#include "engine/reading.h"

namespace wheelgate {

// Whether the verb is `forbid` or `allow`, and then whether the value breaks the rule.
bool judges_each_value(const Rule& rule);
bool is_breach(const Rule& rule, const Value& value);

// A symbol's attributes take more memory than the rest of its finding, so an outcome has them only for its first
// findings, unless the rule uses them.
size_t findings_with_attributes(const Rule& rule);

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
  const Reading* reading = nullptr;
};

// For `same-across`: each value that some of the packages have and others lack.
std::vector<Value> differences(std::span<const PackageValues> packages);

}  // namespace wheelgate
