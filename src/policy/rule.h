#pragma once

// Rules and derived facts, checked and ready to run. docs/rule-files.md describes the language.

#include "facts/fact.h"
#include "model/outcome.h"

namespace wheelgate {

// One entry of `when` or `where`.
struct Condition {
  std::string key;
  Filter filter;
};

struct FactDefinition;

// Some of a fact's values: what a rule judges, or a derived fact starts from.
struct Query {
  const FactDefinition* fact = nullptr;
  Filter files;
  std::vector<Condition> where;
  std::string key;                // the three of them as text: equal keys give equal values
  std::string key_for_all_files;  // that of the same query without `files`

  // The patterns of which `where` wants an attribute to match one; empty if it takes any.
  std::span<const Pattern> narrowing(std::string_view attribute) const;
};

struct Derivation {
  Query source;
  std::optional<Pattern> extract;
  std::vector<uint64_t> units;
  std::vector<Attribute> added;

  // The source's values that can matter; empty for all.
  std::span<const Pattern> wanted() const { return {extract ? &*extract : nullptr, extract ? 1U : 0U}; }
};

// What is judged: one package, the packages of a release, or the change from one release to another.
enum class Scope { package, release, change };

struct FactDefinition {
  std::string name;
  std::string summary;
  ValueType type = ValueType::text;
  std::vector<std::string> attributes;
  const Fact* builtin = nullptr;
  std::vector<const FactDefinition*> uses;  // if built in
  std::vector<Derivation> derivations;      // if not
  Tree source;                              // likewise

  Scope scope() const;
};

using FactDefinitions = std::map<std::string, FactDefinition, std::less<>>;

std::string_view to_string(ValueType type);

enum class Verb { forbid, allow, require, max, min, equals, same_across };

enum class Change { none, removed, added, growth, shrink };

// `max` in a rule about change. A change must exceed both to break it.
struct Allowance {
  uint64_t amount = 0;
  double percent = 0;
};

struct Rule {
  std::string id;
  std::string group;
  std::string summary;
  std::string why;
  std::string fix;
  std::string see;
  std::string link;
  Severity severity = Severity::error;
  std::vector<Condition> warn_where;
  std::string warn_because;
  bool is_enabled = true;
  bool if_present = false;
  std::vector<Condition> when;
  Query query;

  Verb verb = Verb::forbid;
  std::vector<Pattern> patterns;      // forbid, allow, require
  uint64_t at_least = 1;              // require
  bool pools_files = false;           // require
  std::string limit;                  // max, min; a size as a count of bytes
  Query other;                        // equals
  std::vector<std::string> group_by;  // same-across
  Change change = Change::none;
  Allowance allowance;

  Tree source;  // its table, after all overrides

  // The values that the verdict can depend on; empty for all.
  std::span<const Pattern> wanted() const;
  Scope scope() const;
};

// A text of a rule file, which may be wrapped over several lines there. Empty for null.
std::string prose(const Tree& node);

// The keys of which a rule has exactly one, in the order of Verb.
const std::vector<std::string>& verb_keys();
const std::vector<std::string>& rule_keys();

// These throw a `usage` Error with the file and line of the first mistake.
Rule parse_rule(const std::string& id, const Tree& table, const FactDefinitions& facts);
// The built-in facts, and those of `tables`, which maps each name to its [fact.NAME].
FactDefinitions define_facts(const std::map<std::string, Tree>& tables);
const FactDefinition& find_fact(const FactDefinitions& facts, const Tree& name);

}  // namespace wheelgate
