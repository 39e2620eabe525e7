// Enough of Python's tokenizer to tell statements from strings and comments. A logical line ends at a newline outside
// brackets. Since Python 3.12 the {fields} of an f-string hold any code, the string's own quotes included.

#include "syntax/python_tokens.h"

#include "base/text.h"

namespace wheelgate {
namespace {

constexpr int deepest_field = 150;  // Python's own limit

// Up to the next token, over comments and continued lines.
void skip_gap(Cursor& cursor) {
  while (true) {
    cursor.take_while([](char c) { return c == ' ' || c == '\t' || c == '\f'; });
    if (cursor.peek() == '#') cursor.take_while([](char c) { return !is_newline(c); });
    if (!is_newline(cursor.peek(1)) || !cursor.accept("\\")) return;
    accept_newline(cursor);
  }
}

std::string_view take_token(Cursor& cursor, int depth);

// From after a field's "{" to after its "}", or to the end of the string.
void skip_field(Cursor& cursor, std::string_view quote, int depth) {
  if (depth > deepest_field) return;
  for (int brackets = 0; !cursor.at_end();) {
    const std::string_view token = take_token(cursor, depth + 1);
    if (token.empty() || (brackets == 0 && token == "}")) return;
    if (brackets == 0 && token == ":") break;
    brackets += bracket_step(token.front());
  }
  // The format specification is text, with fields of its own.
  while (!cursor.at_end() && !cursor.rest.starts_with(quote) && !cursor.accept("}")) {
    if (cursor.take(1) == "{") skip_field(cursor, quote, depth + 1);
  }
}

void skip_string(Cursor& cursor, bool has_fields, int depth) {
  const bool is_long = cursor.peek(1) == cursor.peek() && cursor.peek(2) == cursor.peek();
  const std::string_view quote = cursor.take(is_long ? 3 : 1);
  while (true) {
    cursor.take_while([&](char c) { return c != quote.front() && c != '\\' && c != '{' && !is_newline(c); });
    if (cursor.at_end() || cursor.accept(quote) || (!is_long && is_newline(cursor.peek()))) return;
    const char c = cursor.take(1).front();
    if (c == '\\' && cursor.peek() != '{' && !accept_newline(cursor)) cursor.take(1);
    if (c == '{' && has_fields && !cursor.accept("{")) skip_field(cursor, quote, depth);
  }
}

bool is_template_prefix(std::string_view word) {
  if (word.size() > 2) return false;
  const std::string letters = replace_all(lower(word), "r", "");
  return letters == "f" || letters == "t";
}

std::string_view take_token(Cursor& cursor, int depth) {
  skip_gap(cursor);
  if (is_newline(cursor.peek()) && accept_newline(cursor)) return "\n";
  const std::string_view word = cursor.take_while(is_name_part);
  if (!is_quote(cursor.peek())) return word.empty() ? cursor.take(1) : word;
  const bool has_fields = is_template_prefix(word);
  if (!word.empty() && !has_fields) return word;
  const std::string_view start = cursor.rest;
  skip_string(cursor, has_fields, depth);
  return start.substr(0, start.size() - cursor.rest.size());
}

}  // namespace

std::string_view take_python_token(Cursor& cursor) { return take_token(cursor, 0); }

}  // namespace wheelgate
