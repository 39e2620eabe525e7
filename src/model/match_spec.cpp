// MatchSpec, as CEP 29 and conda itself define it. In a version, "," (and) binds tighter than "|" (or). `pkg 1.8` and
// `pkg==1.8` are exact and `pkg=1.8` means 1.8.*, unless a build follows.

#include "model/match_spec.h"

#include <algorithm>
#include <map>
#include <vector>

#include "base/limits.h"
#include "base/pattern.h"
#include "base/text.h"
#include "model/conda_version.h"
#include "model/cursor.h"

namespace wheelgate {
namespace {

using Test = std::function<bool(std::string_view)>;

bool is_among(std::string_view characters, char c) { return characters.contains(c); }

// Text in which "*" is a wildcard, or "^regular expression$".
Pattern text_pattern(std::string_view source) {
  if (source.starts_with('^') && source.ends_with('$')) return Pattern(text("re:{}", source));
  std::string glob;
  for (const char c : source) glob += is_among("?{}\\,", c) ? text("\\{}", c) : std::string(1, c);
  // A glob that starts with "re:" would be taken for an expression.
  if (glob.starts_with("re:")) glob.replace(0, 1, "{r}");
  return Pattern(glob);
}

Test text_test(std::string_view source) {
  try {
    return [pattern = text_pattern(source)](std::string_view candidate) { return pattern.matches(candidate); };
  } catch (const Error&) {
    malformed("'{}' is not a regular expression", source);
  }
}

CondaVersion version_of(std::string_view source) {
  auto version = parse_conda_version(source);
  if (!version) malformed("'{}' is not a version", source);
  return *version;
}

bool holds(const CondaVersion& version, std::string_view relation, const CondaVersion& bound) {
  if (relation == "=") return version.starts_with(bound);
  if (relation == "!=*") return !version.starts_with(bound);
  if (relation == "!=") return version != bound;
  const auto order = version <=> bound;
  return order == 0 ? relation.ends_with('=') : relation.starts_with(order < 0 ? '<' : '>');
}

Test relation_test(std::string_view relation, std::string_view operand) {
  return [name = std::string(relation), bound = version_of(operand)](std::string_view candidate) {
    const auto version = parse_conda_version(candidate);
    return version && holds(*version, name, bound);
  };
}

Test chain(std::vector<Test> tests, bool is_any) {
  if (tests.size() == 1) return tests.front();
  return [parts = std::move(tests), is_any](std::string_view candidate) {
    return std::ranges::any_of(parts, [&](const Test& part) { return part(candidate) == is_any; }) == is_any;
  };
}

Test operator_test(std::string_view relation, std::string_view operand) {
  static constexpr std::string_view relations[] = {"=", "==", "!=", "<=", ">=", "<", ">", "~="};
  const bool has_star = operand.ends_with(".*");
  if (std::ranges::find(relations, relation) == std::end(relations) || (has_star && relation == "~=")) {
    malformed("'{}{}' has an invalid operator", relation, operand);
  }
  if (has_star) operand.remove_suffix(2);
  if (relation != "~=") return relation_test(has_star && relation == "!=" ? "!=*" : relation, operand);
  // With one part there is no prefix; conda fails only when it comes to use such a clause.
  const size_t dot = operand.rfind('.');
  if (dot == npos) malformed("'~={}' needs a version of two parts or more", operand);
  return chain({relation_test(">=", operand), relation_test("=", operand.substr(0, dot))}, false);
}

Test clause_test(std::string_view clause) {
  Cursor cursor{clause};
  const std::string_view relation = cursor.take_while([](char c) { return is_among("=<>!~", c); });
  if (!relation.empty()) return operator_test(relation, cursor.rest);
  const std::string_view stem = clause.substr(0, clause.find_last_not_of('*') + 1);
  if (clause == "*" || stem.contains('*') || stem.contains('@')) return text_test(clause);
  if (stem == clause) return relation_test("==", clause);
  return relation_test("=", clause.substr(0, clause.find_last_not_of('.', clause.size() - 2) + 1));
}

Test take_chain(Cursor& cursor, bool is_any);

Test take_atom(Cursor& cursor) {
  if (cursor.peek() == '^' && cursor.rest.contains('$')) return text_test(cursor.take(cursor.rest.find('$') + 1));
  if (!cursor.accept("(")) return clause_test(cursor.take_while([](char c) { return !is_among("()|,", c); }));
  Test inner = take_chain(cursor, true);
  if (!cursor.accept(")")) cursor.expected("')'");
  return inner;
}

Test take_chain(Cursor& cursor, bool is_any) {
  std::vector<Test> tests;
  do {
    tests.push_back(is_any ? take_chain(cursor, false) : take_atom(cursor));
  } while (cursor.accept(is_any ? "|" : ","));
  return chain(std::move(tests), is_any);
}

Test version_test(std::string_view version) {
  Cursor cursor{version.empty() ? "*" : version};
  Test test = take_chain(cursor, true);
  if (!cursor.at_end()) cursor.expected("',' or '|'");
  return test;
}

std::string_view take_value(Cursor& cursor) {
  const char first = cursor.peek();
  if (!is_among("\"'[", first)) return cursor.take_while([](char c) { return !is_among(", ]", c); });
  const char last = first == '[' ? ']' : first;
  cursor.take(1);
  const std::string_view value = cursor.take_while([&](char c) { return c != last; });
  if (!cursor.accept({&last, 1})) cursor.expected(text("a closing {}", last));
  return value;
}

// From after the opening bracket to the end.
std::map<std::string, std::string> parse_keys(std::string_view source) {
  std::map<std::string, std::string> keys;
  Cursor cursor{source};
  while (!cursor.accept("]")) {
    cursor.skip_blanks();
    const std::string key(cursor.take_while(is_word));
    cursor.skip_blanks();
    if (key.empty() || !cursor.accept("=")) cursor.expected("key=value");
    cursor.skip_blanks();
    keys[key] = take_value(cursor);
    if (keys[key].empty()) cursor.expected("a value");
    cursor.take_while([](char c) { return c == ',' || c == ' '; });
  }
  if (!cursor.at_end()) cursor.expected("nothing more");
  return keys;
}

// The build follows the first space or "=" that follows no operator and precedes none.
size_t find_build(std::string_view source) {
  const size_t last_operator = source.find_last_of("-=,|<>~");
  for (size_t at = last_operator == npos ? 1 : std::max<size_t>(last_operator, 1); at + 1 < source.size(); ++at) {
    if (is_among(" =", source[at]) && !is_among("=!|,<>~", source[at - 1])) return at;
  }
  return npos;
}

// Rewrites a leading "=" or "==", whose meaning depends on whether a build follows.
std::string plain_version(const std::string& version, bool has_build) {
  const size_t start = version.find_first_not_of('=');
  if (start == 0 || start == npos) return version;
  std::string rest = version.substr(start);
  if (start > 1 && !has_build) return rest;
  if (rest.find_first_of("=,|") != npos) return version;
  return has_build || rest.ends_with('*') ? rest : rest + "*";
}

void read_positional(std::string_view source, MatchSpec& spec) {
  if (const size_t colon = source.rfind(':'); colon != npos) {
    const std::string_view before = source.substr(0, colon);
    if (before.contains(':')) spec.channel = before.substr(0, before.rfind(':'));
    source.remove_prefix(colon + 1);
  }
  Cursor cursor{source};
  spec.name = lower(cursor.take_while([](char c) { return !is_among(" =<>!~", c); }));
  if (!spec.name.contains('*') && !is_valid_conda_name(spec.name)) malformed("'{}' is not a package's name", spec.name);
  const std::string_view rest = trim(cursor.rest);
  const size_t build = find_build(rest);
  if (build != npos) spec.build = trim(rest.substr(build + 1));
  spec.version = plain_version(replace_all(rest.substr(0, build), " ", ""), build != npos);
}

// The items of a list, with or without quotes.
std::vector<std::string> list_items(std::string value) {
  std::ranges::replace_if(value, [](char c) { return is_among(",'\"", c); }, ' ');
  std::vector<std::string> items;
  for (const std::string_view word : split_words(value)) items.push_back(lower(word));
  std::ranges::sort(items);
  return items;
}

using SpecTest = std::function<bool(const MatchSpec&)>;

bool take_condition(Cursor& cursor, const SpecTest& is_installed, bool is_any);

bool take_condition_atom(Cursor& cursor, const SpecTest& is_installed) {
  cursor.skip_blanks();
  if (cursor.accept("(")) {
    const bool inner = take_condition(cursor, is_installed, true);
    if (!cursor.accept(")")) cursor.expected("')'");
    return inner;
  }
  const size_t end = std::min({cursor.rest.find(" and "), cursor.rest.find(" or "), cursor.rest.find(')')});
  return is_installed(parse_match_spec(trim(cursor.take(end))));
}

bool take_condition(Cursor& cursor, const SpecTest& is_installed, bool is_any) {
  bool result = !is_any;
  do {
    const bool part = is_any ? take_condition(cursor, is_installed, false) : take_condition_atom(cursor, is_installed);
    if (part == is_any) result = is_any;
    cursor.skip_blanks();
  } while (cursor.accept(is_any ? "or " : "and "));
  return result;
}

}  // namespace

bool condition_holds(std::string_view condition, const SpecTest& is_installed) {
  enforce_terms(condition, " (", "the number of terms in a conda condition");
  Cursor cursor{condition};
  const bool result = take_condition(cursor, is_installed, true);
  if (!cursor.at_end()) cursor.expected("'and' or 'or'");
  return result;
}

bool MatchSpec::admits_build_number(std::string_view candidate) const {
  return build_number.empty() || version_test(build_number)(candidate);
}

bool MatchSpec::admits_flags(const std::vector<std::string>& candidates) const {
  return std::ranges::all_of(flags,
                             [&](const std::string& flag) { return std::ranges::any_of(candidates, text_test(flag)); });
}

bool MatchSpec::admits_build(std::string_view candidate) const { return build.empty() || text_test(build)(candidate); }

std::optional<std::string> MatchSpec::pin() const {
  std::string exact = version.starts_with("==") ? version.substr(2) : version;
  if (exact.contains('*') || !parse_conda_version(exact)) return std::nullopt;
  return exact;
}

MatchSpec parse_match_spec(std::string_view source) {
  // This also bounds the depth of parentheses.
  enforce_terms(source, ",|(", "the number of terms in a conda requirement");
  source = source.substr(0, source.find('#'));
  const size_t bracket = source.find('[');
  const std::string_view positional = source.substr(0, std::min(bracket, source.find(" if ")));
  MatchSpec spec;
  read_positional(positional, spec);
  if (positional.size() == bracket) {
    for (const auto& [key, value] : parse_keys(trim(source.substr(bracket + 1)))) {
      if (key == "version") spec.version = plain_version(replace_all(value, " ", ""), false);
      if (key == "build") spec.build = value;
      if (key == "channel") spec.channel = value;
      if (key == "when") spec.condition = value;
      if (key == "build_number") spec.build_number = replace_all(value, " ", "");
      if (key == "extras") spec.extras = list_items(value);
      if (key == "flags") spec.flags = list_items(value);
    }
  }
  spec.admits = version_test(spec.version);
  if (spec.build.starts_with('^')) text_test(spec.build);
  if (!spec.build_number.empty()) version_test(spec.build_number);
  return spec;
}

std::string to_string(const MatchSpec& spec) {
  std::string result = spec.channel.empty() ? spec.name : text("{}::{}", spec.channel, spec.name);
  if (!spec.version.empty() || !spec.build.empty()) result += " " + (spec.version.empty() ? "*" : spec.version);
  if (!spec.build.empty()) result += " " + spec.build;
  std::vector<std::string> keys;
  if (!spec.build_number.empty()) keys.push_back(text("build_number=\"{}\"", spec.build_number));
  if (!spec.extras.empty()) keys.push_back(text("extras=[{}]", join(spec.extras, ",")));
  if (!spec.flags.empty()) keys.push_back(text("flags=[{}]", join(spec.flags, ",")));
  if (!spec.condition.empty()) keys.push_back(text("when=\"{}\"", spec.condition));
  return keys.empty() ? result : text("{}[{}]", result, join(keys, ","));
}

bool is_valid_conda_name(std::string_view name) {
  Cursor cursor{name};
  const bool is_virtual = cursor.accept("__");
  if (cursor.at_end() || name != lower(name)) return false;
  if (!is_virtual && cursor.accept("_") && is_among(".-", cursor.peek())) cursor.take(1);
  while (!cursor.at_end()) {
    if (cursor.take_while(is_alnum).empty()) return false;
    if (is_among("._-", cursor.peek())) cursor.take(1);
  }
  return true;
}

}  // namespace wheelgate
