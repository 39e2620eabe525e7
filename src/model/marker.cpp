// Markers as the dependency specifier specification defines them: comparisons of a variable with a quoted string,
// joined by `and`, `or` and parentheses. Four variables compare as versions, and the others as text.

#include "model/marker.h"

#include <algorithm>
#include <set>

#include "base/effort.h"
#include "base/limits.h"
#include "base/text.h"
#include "model/cursor.h"
#include "model/name.h"
#include "model/specifier.h"

namespace wheelgate {
namespace {

constexpr std::string_view version_variables[] = {"python_version", "python_full_version", "implementation_version",
                                                  "platform_release"};
// Only lock files give these a value.
constexpr std::string_view set_variables[] = {"extras", "dependency_groups"};
constexpr std::string_view text_variables[] = {"platform_system", "implementation_name", "extra"};
// Text variables that may also be spelled with a dot for the first underscore.
constexpr std::string_view dotted_variables[] = {"os_name", "sys_platform", "platform_version", "platform_machine",
                                                 "platform_python_implementation"};

bool is_among(std::span<const std::string_view> names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

bool accept_keyword(Cursor& cursor, std::string_view word) {
  return !is_word(cursor.peek(word.size())) && cursor.accept(word);
}

std::string take_variable(Cursor& cursor) {
  const Cursor start = cursor;
  std::string name(cursor.take_while([](char c) { return is_word(c) || c == '.'; }));
  if (name == "python_implementation") return "platform_python_implementation";
  if (is_among(version_variables, name) || is_among(set_variables, name) || is_among(text_variables, name)) return name;
  if (const size_t first = name.find_first_of("._"); first != std::string::npos) name[first] = '_';
  if (!is_among(dotted_variables, name)) start.expected("a marker variable or a quoted string");
  return name;
}

Marker::Operand take_operand(Cursor& cursor) {
  cursor.skip_blanks();
  const char quote = cursor.peek();
  if (quote != '"' && quote != '\'') return {take_variable(cursor), true};
  cursor.take(1);
  const std::string_view value =
      cursor.take_while([&](char c) { return c != quote && c != '\n' && c != '\r' && c != 0; });
  if (!cursor.accept({&quote, 1})) cursor.expected("a closing quote");
  return {std::string(value), false};
}

std::string take_relation(Cursor& cursor) {
  cursor.skip_blanks();
  for (const char* relation : {"===", "==", "~=", "!=", "<=", ">=", "<", ">"}) {
    if (cursor.accept(relation)) return relation;
  }
  const bool is_negated = accept_keyword(cursor, "not");
  cursor.skip_blanks();
  if (!accept_keyword(cursor, "in")) cursor.expected("a comparison operator");
  return is_negated ? "not in" : "in";
}

const Marker::Operand& variable_of(const Marker& comparison) {
  return comparison.left.is_variable ? comparison.left : comparison.right;
}

const Marker::Operand& literal_of(const Marker& comparison) {
  return comparison.left.is_variable ? comparison.right : comparison.left;
}

Marker take_comparison(Cursor& cursor) {
  Marker marker{.left = take_operand(cursor), .relation = take_relation(cursor), .right = take_operand(cursor)};
  const Marker::Operand& variable = variable_of(marker);
  Marker::Operand& other = marker.left.is_variable ? marker.right : marker.left;
  const bool is_name = variable.text == "extra" || (!marker.left.is_variable && is_among(set_variables, variable.text));
  if (variable.is_variable && !other.is_variable && is_name) other.text = normalize_name(other.text);
  return marker;
}

// With the number of comparisons that it has passed.
struct MarkerCursor : Cursor {
  uint64_t terms = 0;
};

Marker take_chain(MarkerCursor& cursor, Marker::Kind kind, int depth);

Marker take_atom(MarkerCursor& cursor, int depth) {
  cursor.skip_blanks();
  if (!cursor.accept("(")) {
    enforce(Limit::terms, ++cursor.terms, "the number of comparisons in a marker");
    return take_comparison(cursor);
  }
  enforce(Limit::nesting, depth + 1, "the nesting of a marker");
  Marker inner = take_chain(cursor, Marker::Kind::any, depth + 1);
  if (!cursor.accept(")")) cursor.expected("')'");
  return inner;
}

Marker take_chain(MarkerCursor& cursor, Marker::Kind kind, int depth) {
  const bool is_any = kind == Marker::Kind::any;
  Marker chain{.kind = kind};
  do {
    Marker part = is_any ? take_chain(cursor, Marker::Kind::all, depth) : take_atom(cursor, depth);
    if (part.kind == kind) {
      std::ranges::move(part.parts, std::back_inserter(chain.parts));
    } else {
      chain.parts.push_back(std::move(part));
    }
    cursor.skip_blanks();
  } while (accept_keyword(cursor, is_any ? "or" : "and"));
  if (chain.parts.size() == 1) return std::move(chain.parts.front());
  return chain;
}

std::string spell(const Marker::Operand& operand) {
  if (operand.is_variable) return operand.text;
  return operand.text.contains('"') ? text("'{}'", operand.text) : text("\"{}\"", operand.text);
}

std::optional<bool> compare(const Marker& comparison, const std::string& value) {
  const std::string& left = comparison.left.is_variable ? value : comparison.left.text;
  const std::string& right = comparison.left.is_variable ? comparison.right.text : value;
  const std::string& relation = comparison.relation;
  if (is_among(version_variables, variable_of(comparison).text)) {
    if (const auto specifier = parse_specifier(relation + right)) {
      if (specifier->relation == "===") return lower(left) == lower(specifier->operand);
      const auto version = parse_version(left);
      return version && specifier->contains(*version);
    }
  }
  if (relation == "in" || relation == "not in") return right.contains(left) == (relation == "in");
  if (relation == "~=" || relation == "===") return std::nullopt;
  // Text has no order, so "<=" is "==" and "<" never holds.
  return relation == "!=" ? left != right : relation.ends_with('=') && left == right;
}

std::optional<bool> compare_all_patches(const Marker& comparison, const std::string& series) {
  const std::optional<bool> first = compare(comparison, series + ".0");
  const std::string& literal = literal_of(comparison).text;
  if (compare(comparison, series + ".999") != first) return std::nullopt;
  const auto named = parse_version(literal.substr(0, literal.rfind(".*")));
  if (named && compare(comparison, series + "." + named->part(2).text()) != first) return std::nullopt;
  return first;
}

std::optional<bool> evaluate_comparison(const Marker& comparison, const Environment& environment) {
  const Marker::Operand& variable = variable_of(comparison);
  if (!variable.is_variable) return std::nullopt;
  if (const auto known = environment.find(variable.text); known != environment.end()) {
    return compare(comparison, variable.text == "extra" ? normalize_name(known->second) : known->second);
  }
  const auto series = environment.find("python_version");
  if (variable.text != "python_full_version" || series == environment.end()) return std::nullopt;
  return compare_all_patches(comparison, series->second);
}

}  // namespace

Marker parse_marker(std::string_view source) {
  MarkerCursor cursor{{source}};
  Marker marker = take_chain(cursor, Marker::Kind::any, 0);
  if (!cursor.at_end()) cursor.expected("'and', 'or' or the end of the marker");
  return marker;
}

std::string to_string(const Marker& marker) {
  if (marker.kind == Marker::Kind::comparison) {
    return text("{} {} {}", spell(marker.left), marker.relation, spell(marker.right));
  }
  std::vector<std::string> parts;
  parts.reserve(marker.parts.size());
  for (const Marker& part : marker.parts) {
    parts.push_back(part.kind == Marker::Kind::any ? text("({})", to_string(part)) : to_string(part));
  }
  return join(parts, marker.kind == Marker::Kind::all ? " and " : " or ");
}

std::optional<bool> evaluate(const Marker& marker, const Environment& environment) {
  spend(300 + 100 * (marker.left.text.size() + marker.right.text.size()));
  if (marker.kind == Marker::Kind::comparison) return evaluate_comparison(marker, environment);
  const bool decisive = marker.kind == Marker::Kind::any;
  std::optional<bool> result = !decisive;
  for (const Marker& part : marker.parts) {
    const std::optional<bool> answer = evaluate(part, environment);
    if (answer == decisive) return decisive;
    if (!answer) result.reset();
  }
  return result;
}

std::vector<const Marker*> comparisons_of(const Marker& marker) {
  if (marker.kind == Marker::Kind::comparison) return {&marker};
  std::vector<const Marker*> found;
  for (const Marker& part : marker.parts) std::ranges::copy(comparisons_of(part), std::back_inserter(found));
  return found;
}

bool is_defined(const Marker& comparison) {
  const Marker::Operand& variable = variable_of(comparison);
  return variable.is_variable && !is_among(set_variables, variable.text) && compare(comparison, "1.0").has_value();
}

std::vector<std::string> extras_of(const Marker& marker) {
  std::set<std::string> extras;
  for (const Marker* comparison : comparisons_of(marker)) {
    const Marker::Operand& other = literal_of(*comparison);
    if (variable_of(*comparison).text == "extra" && comparison->relation == "==" && !other.text.empty()) {
      extras.insert(other.text);
    }
  }
  return {extras.begin(), extras.end()};
}

}  // namespace wheelgate
