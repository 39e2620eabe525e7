// Reads [fact.NAME] tables, in whatever order they refer to each other.

#include <algorithm>
#include <set>
#include <utility>

#include "base/limits.h"
#include "policy/query.h"

namespace wheelgate {
namespace {

const std::vector<std::string> type_names{"text", "path", "size", "number", "version"};

ValueType parse_type(const Tree& node) {
  expect_one_of(node, "type", node.string(), type_names);
  return static_cast<ValueType>(std::ranges::find(type_names, node.string()) - type_names.begin());
}

Derivation parse_derivation(const Tree& table, const FactDefinition& source) {
  Derivation derivation{.source = parse_query(table, source)};
  if (const Tree& extract = table["extract"]) {
    if (extract.string().starts_with("re:")) derivation.extract = parse_patterns(extract, GlobMode::text).front();
    if (!derivation.extract || derivation.extract->group_count() == 0) {
      reject(extract, R"('extract' needs a regular expression with a capture group, such as 're:version (\d+)')");
    }
  }
  for (const Tree& unit : table["units"].items()) {
    const bool falls = derivation.units.empty() || std::cmp_less(unit.integer(), derivation.units.back());
    if (unit.integer() <= 0 || !falls) reject(unit, "'units' are positive and fall, such as [10000, 100, 1]");
    derivation.units.push_back(unit.integer());
  }
  for (const auto& [name, value] : table["set"].entries()) derivation.added.push_back({name, value.scalar()});
  return derivation;
}

class Definer {
 public:
  explicit Definer(const std::map<std::string, Tree>& tables) : tables_(tables) {
    for (const auto& [name, fact] : fact_catalogue()) names_.emplace_back(name);
    for (const auto& [name, table] : tables) {
      if (fact_catalogue().contains(name)) reject(table, text("'{}' is a built-in fact; choose another name", name));
      names_.push_back(name);
    }
  }

  FactDefinitions define_all() && {
    for (const std::string& name : names_) define(name);
    return std::move(facts_);
  }

 private:
  const FactDefinition& define(const Tree& reference) {
    const std::string& name = reference.string();
    if (const auto done = facts_.find(name); done != facts_.end()) return done->second;
    expect_one_of(reference, "fact", name, names_);
    if (!begun_.insert(name).second) reject(reference, text("the fact '{}' is derived from itself", name));
    enforce(Limit::nesting, begun_.size() - facts_.size(), text("the nesting of the fact '{}'", name));
    FactDefinition fact = tables_.contains(name) ? derived(name) : built_in(fact_catalogue().at(name));
    fact.name = name;
    return facts_.emplace(name, std::move(fact)).first->second;
  }

  FactDefinition built_in(const Fact& fact) {
    FactDefinition definition{
        .summary = std::string(fact.summary), .type = fact.type, .attributes = fact.attributes, .builtin = &fact};
    for (const std::string& name : fact.uses) definition.uses.push_back(&define(name));
    return definition;
  }

  // A source is read once for each way that leads to it, and each capture can be as long as its value.
  void count_steps(const std::string& name, const Derivation& derivation) {
    const uint64_t copies = derivation.extract ? derivation.extract->group_count() : 1;
    const uint64_t more = copies * (1 + steps_[derivation.source.fact->name]);
    enforce(Limit::terms, steps_[name] += more, text("the number of steps that derive the fact '{}'", name));
  }

  FactDefinition derived(const std::string& name) {
    const Tree& source = tables_.at(name);
    static const std::vector<std::string> keys{"from", "files", "where", "extract", "units", "set", "type", "summary"};
    FactDefinition fact{.source = source};
    const Tree* stated_type = nullptr;
    for (const Tree& table : one_or_more(source)) {
      expect_keys(table, keys);
      if (!table["from"]) reject(table, "a derived fact needs 'from'");
      const FactDefinition& from = define(table["from"]);
      expect_package_fact(table["from"], from);
      const Derivation& derivation = fact.derivations.emplace_back(parse_derivation(table, from));
      count_steps(name, derivation);
      if (fact.derivations.size() == 1) fact.type = derivation.units.empty() ? from.type : ValueType::version;
      if (table["type"]) stated_type = &table["type"];
      if (table["summary"]) fact.summary = table["summary"].string();
      std::vector<std::string> attributes = from.attributes;
      for (const Attribute& attribute : derivation.added) attributes.push_back(attribute.name);
      for (const std::string& attribute : attributes) {
        if (!std::ranges::contains(fact.attributes, attribute)) fact.attributes.push_back(attribute);
      }
    }
    if (fact.derivations.empty()) reject(source, "a derived fact needs 'from'");
    if (stated_type != nullptr) fact.type = parse_type(*stated_type);
    return fact;
  }

  const std::map<std::string, Tree>& tables_;
  std::vector<std::string> names_;
  std::set<std::string> begun_;
  std::map<std::string, uint64_t> steps_;
  FactDefinitions facts_;
};

}  // namespace

Scope FactDefinition::scope() const {
  if (builtin != nullptr && builtin->of_change != nullptr) return Scope::change;
  return builtin != nullptr && builtin->of_release != nullptr ? Scope::release : Scope::package;
}

std::string_view to_string(ValueType type) { return type_names[static_cast<size_t>(type)]; }

FactDefinitions define_facts(const std::map<std::string, Tree>& tables) { return Definer(tables).define_all(); }

const FactDefinition& find_fact(const FactDefinitions& facts, const Tree& name) {
  if (!facts.contains(name.string())) {
    std::vector<std::string> names;
    for (const auto& [known, fact] : facts) names.push_back(known);
    expect_one_of(name, "fact", name.string(), names);
  }
  return facts.find(name.string())->second;
}

}  // namespace wheelgate
