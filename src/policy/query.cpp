#include "policy/query.h"

#include <algorithm>

#include "base/text.h"
#include "policy/toml.h"

namespace wheelgate {
namespace {

// Calls `take` with each pattern's text, and puts the line before what it throws.
void for_each_pattern(const Tree& node, const std::function<void(const std::string&)>& take) {
  if (!node) return;
  const std::span<const Tree> items = one_or_more(node);
  if (items.empty()) reject(node, "the list of patterns is empty");
  for (const Tree& item : items) {
    if (item.is(Tree::Kind::real)) reject(item, "put this number in quotes: TOML reads 3.10 as 3.1");
    const std::string source = item.scalar();
    try {
      take(source);
    } catch (const Error& error) {
      reject(item, error.what());
    }
  }
}

// A path pattern that no member could match would silently exclude nothing.
void check_path_pattern(std::string_view source) {
  if (source.starts_with('!')) source.remove_prefix(1);
  if (source.starts_with("re:")) return;
  if (source.starts_with("./") || source.starts_with('/') || source.ends_with('/') || source.empty()) {
    fail(ErrorKind::usage, "'{}' can match no file: write paths as the archive has them, such as 'demo/lib/**'",
         source);
  }
  for (size_t at = source.find('\\'); at != std::string_view::npos; at = source.find('\\', at + 2)) {
    if (at + 1 < source.size() && (is_alnum(source[at + 1]) || source[at + 1] == '_')) {
      fail(ErrorKind::usage, "'{}' can match no file: paths are written with '/' on every platform", source);
    }
  }
}

}  // namespace

GlobMode glob_mode(const FactDefinition& fact) {
  return fact.type == ValueType::path ? GlobMode::path : GlobMode::text;
}

std::vector<Pattern> parse_patterns(const Tree& node, GlobMode mode) {
  std::vector<Pattern> patterns;
  for_each_pattern(node, [&](const std::string& source) { patterns.emplace_back(source, mode); });
  return patterns;
}

Filter parse_filter(const Tree& node, GlobMode mode) {
  Filter filter;
  for_each_pattern(node, [&](const std::string& source) { filter.add(source, mode); });
  return filter;
}

std::vector<Condition> parse_where(const Tree& node, const FactDefinition& fact) {
  std::vector<std::string> known = fact.attributes;
  known.emplace_back("value");
  expect_keys(node, known, text("attribute of '{}':", fact.name));
  std::vector<Condition> conditions;
  for (const auto& [key, patterns] : node.entries()) {
    conditions.push_back({key, parse_filter(patterns, key == "value" ? glob_mode(fact) : GlobMode::text)});
  }
  return conditions;
}

std::vector<Condition> parse_when(const Tree& node) {
  expect_keys(node, identity_keys(), "key of 'when':");
  std::vector<Condition> conditions;
  for (const auto& [key, patterns] : node.entries())
    conditions.push_back({key, parse_filter(patterns, GlobMode::text)});
  for (const std::string& source : node["format"].strings()) {
    const std::string_view word = std::string_view(source).substr(source.starts_with('!') ? 1 : 0);
    if (std::ranges::all_of(word, is_alpha)) expect_one_of(node["format"], "format", word, package_formats());
  }
  return conditions;
}

Filter parse_files(const Tree& node) {
  for_each_pattern(node, check_path_pattern);
  return parse_filter(node, GlobMode::path);
}

void expect_package_fact(const Tree& node, const FactDefinition& fact) {
  if (fact.scope() != Scope::package) reject(node, text("'{}' is about a whole release, not one package", fact.name));
}

Query parse_query(const Tree& table, const FactDefinition& fact) {
  Query query{&fact, parse_files(table["files"]), parse_where(table["where"], fact), fact.name};
  for (const char* key : {"files", "where"}) {
    if (table[key]) query.key += text(" {} {}", key, to_toml(table[key]));
  }
  return query;
}

std::span<const Pattern> Query::narrowing(std::string_view attribute) const {
  const auto found = std::ranges::find(where, attribute, &Condition::key);
  return found == where.end() ? std::span<const Pattern>() : found->filter.included();
}

bool selects(const Filter& files, std::string_view file) {
  return file.empty() ? files.included().empty() : files.matches(file);
}

bool satisfies(const Value& value, std::span<const Condition> where) {
  return std::ranges::all_of(where, [&](const Condition& condition) {
    return condition.filter.matches(condition.key == "value" ? value.text : value.attribute(condition.key));
  });
}

}  // namespace wheelgate
