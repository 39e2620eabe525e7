#include "model/requirement.h"

#include <set>

#include "base/limits.h"
#include "model/cursor.h"

namespace wheelgate {
namespace {

std::string take_name(Cursor& cursor, std::string_view what) {
  cursor.skip_blanks();
  const Cursor start = cursor;
  const std::string_view name = cursor.take_while([](char c) { return is_word(c) || c == '-' || c == '.'; });
  if (!is_valid_name(name)) start.expected(what);
  cursor.skip_blanks();
  return normalize_name(name);
}

std::vector<std::string> take_extras(Cursor& cursor) {
  if (!cursor.accept("[")) return {};
  std::set<std::string> extras;
  cursor.skip_blanks();
  if (cursor.peek() != ']') {
    do {
      extras.insert(take_name(cursor, "the name of an extra"));
      enforce(Limit::terms, extras.size(), "the number of extras in a requirement");
    } while (cursor.accept(","));
  }
  if (!cursor.accept("]")) cursor.expected("',' or ']'");
  cursor.skip_blanks();
  return {extras.begin(), extras.end()};
}

// A semicolon is part of the URL unless a space comes first.
std::string take_url(Cursor& cursor) {
  cursor.skip_blanks();
  const std::string_view url = cursor.take_while([](char c) { return c != ' ' && c != '\t'; });
  if (url.empty()) cursor.expected("a URL");
  return std::string(url);
}

SpecifierSet take_specifiers(Cursor& cursor) {
  const bool is_enclosed = cursor.accept("(");
  const std::string_view clauses = cursor.take_while([](char c) { return c != ';' && c != ')'; });
  if (is_enclosed && !cursor.accept(")")) cursor.expected("')'");
  SpecifierSet set = parse_specifiers(clauses);
  // Requires-Python may have stray commas anywhere, and a requirement only one at the end.
  const auto commas = static_cast<size_t>(std::ranges::count(clauses, ','));
  if (commas > set.clauses.size() - (trim(clauses).ends_with(',') || set.clauses.empty() ? 0 : 1)) {
    malformed("'{}' has a stray comma", trim(clauses));
  }
  return set;
}

}  // namespace

Requirement parse_requirement(std::string_view source) {
  Cursor cursor{source};
  Requirement requirement{.name = take_name(cursor, "a project's name"), .extras = take_extras(cursor)};
  if (cursor.accept("@")) {
    requirement.url = take_url(cursor);
  } else {
    requirement.specifiers = take_specifiers(cursor);
  }
  cursor.skip_blanks();
  if (cursor.accept(";")) {
    requirement.marker = parse_marker(cursor.rest);
  } else if (!cursor.at_end()) {
    cursor.expected("';' or the end");
  }
  return requirement;
}

std::string to_string(const Requirement& requirement) {
  std::string result = requirement.name;
  if (!requirement.extras.empty()) result += text("[{}]", join(requirement.extras, ","));
  result += to_string(requirement.specifiers);
  if (!requirement.url.empty()) result += text(" @ {}{}", requirement.url, requirement.marker ? " " : "");
  if (requirement.marker) result += "; " + to_string(*requirement.marker);
  return result;
}

std::string comparison_key(Requirement requirement) {
  for (Specifier& clause : requirement.specifiers.clauses) {
    if (clause.relation == "===" || clause.relation == "~=" || clause.is_prefix()) continue;
    std::vector<VersionNumber>& release = clause.version->release;
    while (release.size() > 1 && release.back().is_zero()) release.pop_back();
    clause.operand = to_string(*clause.version);
  }
  return to_string(requirement);
}

}  // namespace wheelgate
