#include "index/html.h"

#include <algorithm>
#include <charconv>
#include <optional>

#include "base/limits.h"
#include "model/cursor.h"

namespace wheelgate {
namespace {

// Addresses, hashes and version specifiers are ASCII, so other references stay as they are.
std::optional<char> character_named(std::string_view name) {
  static constexpr std::pair<std::string_view, char> named[] = {
      {"amp", '&'}, {"lt", '<'}, {"gt", '>'}, {"quot", '"'}, {"apos", '\''}};
  for (const auto& [known, character] : named) {
    if (name == known) return character;
  }
  Cursor cursor{name};
  if (!cursor.accept("#")) return std::nullopt;
  const int base = cursor.accept("x") || cursor.accept("X") ? 16 : 10;
  unsigned code = 0;
  std::from_chars(cursor.rest.data(), cursor.rest.data() + cursor.rest.size(), code, base);
  return code > 0 && code < 128 ? std::optional(static_cast<char>(code)) : std::nullopt;
}

std::string decode(std::string_view value) {
  std::string decoded;
  for (size_t i = 0; i < value.size(); ++i) {
    const size_t end = value[i] == '&' ? value.substr(i, 10).find(';') : std::string_view::npos;
    const auto character = end != std::string_view::npos ? character_named(value.substr(i + 1, end - 1)) : std::nullopt;
    decoded += character.value_or(value[i]);
    if (character) i += end;
  }
  return decoded;
}

std::string_view take_attribute_value(Cursor& cursor) {
  cursor.take_while(is_space);
  if (!cursor.accept("=")) return "";
  cursor.take_while(is_space);
  const char quote = cursor.peek();
  if (quote != '"' && quote != '\'') return cursor.take_while([](char c) { return !is_space(c) && c != '>'; });
  cursor.take(1);
  const std::string_view value = cursor.take(cursor.rest.find(quote));
  cursor.take(1);
  return value;
}

HtmlTag take_tag(Cursor& cursor) {
  const auto is_name = [](char c) { return !is_space(c) && c != '>' && c != '/' && c != '='; };
  HtmlTag tag{lower(cursor.take_while(is_name))};
  while (true) {
    cursor.take_while([](char c) { return is_space(c) || c == '/'; });
    if (cursor.at_end()) malformed("it is cut short");
    if (cursor.accept(">")) return tag;
    std::string name = lower(cursor.take_while(is_name));
    tag.attributes.emplace(std::move(name), decode(take_attribute_value(cursor)));
    enforce(Limit::terms, tag.attributes.size(), "the number of a tag's attributes");
  }
}

// `mark` is in lower case, and the page may be in either.
void skip_to(Cursor& cursor, std::string_view mark) {
  while (lower(cursor.rest.substr(0, mark.size())) != mark) {
    if (cursor.at_end()) malformed("it is cut short");
    cursor.take(cursor.rest.find(mark.front(), 1));
  }
}

}  // namespace

void for_each_start_tag(std::string_view html, const std::function<void(HtmlTag&)>& visit) {
  Cursor cursor{html};
  while (cursor.take(cursor.rest.find('<')), cursor.accept("<")) {
    if (cursor.rest.starts_with("!--")) {
      skip_to(cursor, "-->");
    } else if (is_alpha(cursor.peek())) {
      HtmlTag tag = take_tag(cursor);
      if (tag.name == "script") skip_to(cursor, "</script");
      visit(tag);
    }
  }
}

}  // namespace wheelgate
