#include "index/html.h"

#include <algorithm>
#include <charconv>
#include <optional>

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
  std::from_chars(cursor.rest.begin(), cursor.rest.end(), code, base);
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

std::string_view take_value(Cursor& cursor) {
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
    tag.attributes.emplace(std::move(name), decode(take_value(cursor)));
  }
}

}  // namespace

std::vector<HtmlTag> start_tags(std::string_view html) {
  std::vector<HtmlTag> tags;
  Cursor cursor{html};
  while (cursor.take(cursor.rest.find('<')), cursor.accept("<")) {
    if (cursor.accept("!--")) {
      cursor.take(cursor.rest.find("-->"));
    } else if (is_alpha(cursor.peek())) {
      HtmlTag tag = take_tag(cursor);
      if (tag.name == "script") cursor.take(cursor.rest.find("</script"));
      if (!tag.attributes.empty()) tags.push_back(std::move(tag));
    }
  }
  return tags;
}

}  // namespace wheelgate
