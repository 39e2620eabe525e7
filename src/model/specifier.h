#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/version.h"

namespace wheelgate {

// One clause of a PEP 440 version specifier, such as ">=1.2" or "==3.*". Pre-releases count like any other version.
struct Specifier {
  std::string relation;            // ~= == != <= >= < > ===
  std::string operand;             // in normal form, with its ".*"; for "===", as written
  std::optional<Version> version;  // absent only for "===" before something that is no version

  bool is_prefix() const { return relation != "===" && operand.ends_with(".*"); }
  bool contains(const Version& candidate) const;
};

// Clauses that must all hold. With none, every version is in.
struct SpecifierSet {
  std::vector<Specifier> clauses;

  bool contains(const Version& candidate) const;
  // Whether any version at all is in this set and in `other`, such as ">=2". With no argument: is it satisfiable?
  bool overlaps(const SpecifierSet& other = {}) const;
  // The version of an "==" or "===" clause with no wildcard.
  std::optional<std::string> pin() const;
};

std::optional<Specifier> parse_specifier(std::string_view source);
// Clauses with commas between them. Throws a `malformed` Error that names the bad one.
SpecifierSet parse_specifiers(std::string_view source);
// Sorted, without repeats or spaces: "<2,>=1.0".
std::string to_string(const SpecifierSet& set);

}  // namespace wheelgate
