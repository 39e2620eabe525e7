#include "policy/query.h"

#include <algorithm>

#include "syntax/toml.h"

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
  if (static const Pattern bracket(R"(re:(^|[^\\])\[.+\])"); bracket.matches(source)) {
    fail(ErrorKind::usage, "'{}': globs have no [classes]; write {{a,b}} for a choice, or \\[ for the character",
         source);
  }
  for (size_t at = source.find('\\'); at != std::string_view::npos; at = source.find('\\', at + 2)) {
    if (at + 1 < source.size() && (is_alnum(source[at + 1]) || source[at + 1] == '_')) {
      fail(ErrorKind::usage, "'{}' can match no file: paths are written with '/' on every platform", source);
    }
  }
}

// The words that an attribute of a built-in fact can be, where they are few and fixed.
std::vector<std::string> words_for(const FactDefinition& fact, const std::string& attribute) {
  if (fact.builtin == nullptr) return {};
  const bool is_symbol = fact.name == "export" || fact.name == "import" || fact.name == "symbol";
  if (is_symbol && attribute == "binding") return {"strong", "weak", "local"};
  if (is_symbol && attribute == "type") return {"function", "data", "other"};
  if ((fact.name == "path" || fact.name == "file-size") && attribute == "type")
    return {"file", "directory", "symlink", "hardlink", "special"};
  if (fact.name == "library" && attribute == "kind") return {"needed", "weak", "reexport", "delay"};
  if (fact.name == "rpath" && attribute == "kind") return {"rpath", "runpath"};
  if (fact.name == "gpu-arch" && attribute == "kind") return {"sass", "ptx", "amd", "lto"};
  return {};
}

std::string_view without_negation(std::string_view source) { return source.substr(source.starts_with('!') ? 1 : 0); }

// A mistyped word would drop every value, and the rule would pass.
void expect_words(const Tree& node, std::string_view what, std::span<const std::string> known) {
  for (const Tree& item : one_or_more(node)) {
    const std::string source = item.scalar();
    const std::string_view word = without_negation(source);
    if (!known.empty() && std::ranges::all_of(word, is_alpha)) expect_one_of(item, what, word, known);
  }
}

// The names of projects and of metadata fields mean the same in either case, and with '-' or '_'.
Filter parse_names(const Tree& node) {
  Filter filter;
  for_each_pattern(node, [&](const std::string& source) {
    std::string glob;
    for (const char c : source) {
      const bool is_dash = c == '-' || c == '_';
      glob += is_dash ? "{-,_}" : is_alpha(c) ? text("{{{},{}}}", c, static_cast<char>(c ^ 0x20)) : std::string(1, c);
    }
    filter.add(without_negation(source).starts_with("re:") ? source : glob, GlobMode::text);
  });
  return filter;
}

// With its definition if the user gave it, so that a snapshot never answers for a fact that has changed since.
std::string key_of(const FactDefinition& fact) {
  std::string key = fact.name;
  if (fact.source.origin.starts_with("rules/default/")) return key;
  for (const Derivation& derivation : fact.derivations) {
    key += text(" from ({}) {}", derivation.source.key, derivation.extract ? derivation.extract->source() : "");
    for (const uint64_t unit : derivation.units) key += text(" /{}", unit);
    for (const auto& [name, value] : derivation.added) key += text(" {}={}", name, value);
  }
  return key;
}

// What people write for a tag, and no tag is.
void check_tag_pattern(std::string_view key, std::string_view source) {
  source = without_negation(source);
  if (source.empty()) return;
  if ((key == "python" || key == "abi") && is_digit(source.front())) {
    fail(ErrorKind::usage, "'{}' can match no tag: write it as a wheel's name does, such as 'cp312'", source);
  }
  if (key == "platform" && std::ranges::all_of(source, is_alpha) && source != "any" && source != "noarch") {
    fail(ErrorKind::usage, "'{}' can match no platform: write '*linux*', '*osx*' or 'win*', or a whole tag", source);
  }
}

}  // namespace

GlobMode glob_mode(const FactDefinition& fact) {
  return fact.type == ValueType::path ? GlobMode::path : GlobMode::text;
}

std::vector<Pattern> parse_patterns(const Tree& node, GlobMode mode) {
  std::vector<Pattern> patterns;
  for_each_pattern(node, [&](const std::string& source) {
    if (source.starts_with('!')) {
      fail(ErrorKind::usage, "'{}': a leading '!' excludes only in 'files', 'when' and 'where'; \\! is the character",
           source);
    }
    patterns.emplace_back(source, mode);
  });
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
    expect_words(patterns, key, words_for(fact, key));
    const GlobMode mode = key == "value" ? glob_mode(fact) : GlobMode::text;
    conditions.push_back({key, key == "name" || key == "field" ? parse_names(patterns) : parse_filter(patterns, mode)});
  }
  return conditions;
}

std::vector<Condition> parse_when(const Tree& node) {
  expect_keys(node, identity_keys(), "key of 'when':");
  std::vector<Condition> conditions;
  for (const auto& [key, patterns] : node.entries()) {
    for_each_pattern(patterns, [&](const std::string& source) { check_tag_pattern(key, source); });
    conditions.push_back({key, key == "name" ? parse_names(patterns) : parse_filter(patterns, GlobMode::text)});
  }
  expect_words(node["format"], "format", package_formats());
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
  Query query{&fact, parse_files(table["files"]), parse_where(table["where"], fact), key_of(fact)};
  for (const char* key : {"files", "where"}) {
    if (table[key]) query.key += text(" {} {}", key, to_toml(table[key]));
  }
  query.key_for_all_files = key_of(fact) + (table["where"] ? text(" where {}", to_toml(table["where"])) : "");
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
