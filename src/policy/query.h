#pragma once

// The parts of the language that rules and derived facts share.

#include "policy/rule.h"

namespace wheelgate {

GlobMode glob_mode(const FactDefinition& fact);

// `node` is one pattern or a list that is not empty.
std::vector<Pattern> parse_patterns(const Tree& node, GlobMode mode);
Filter parse_filter(const Tree& node, GlobMode mode);

// `node` maps attributes of `fact`, or `value`, to patterns.
std::vector<Condition> parse_where(const Tree& node, const FactDefinition& fact);

std::vector<Condition> parse_when(const Tree& node);
Filter parse_files(const Tree& node);

// Rejects a fact that is about a release or a change.
void expect_package_fact(const Tree& node, const FactDefinition& fact);

// Reads `files` and `where` from `table`.
Query parse_query(const Tree& table, const FactDefinition& fact);

// A value about no file is in unless the filter asks for particular files.
bool selects(const Filter& files, std::string_view file);
bool satisfies(const Value& value, std::span<const Condition> where);

}  // namespace wheelgate
