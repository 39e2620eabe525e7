// Strings. Since Python 3.12 the fields of an f-string hold any code (PEP 701). Before that, the string was read first
// and its fields afterwards, so a field could hold no backslash, no comment and none of the string's own quotes.

#include "syntax/python/parser.h"

namespace wheelgate::python {

using enum Token;

NodeId Parser::strings() {
  const Quoting first = lexer_.quoting;
  const bool is_formatted = at(string_start);
  Children parts;
  while (at(string) || at(string_start)) {
    const Quoting quoting = lexer_.quoting;
    if (quoting.is_bytes != first.is_bytes || quoting.is_template != first.is_template)
      refuse("adjacent literals mix text with bytes or with t-strings");
    const char* const body = at(string) ? lexer_.body.data() : lexer_.position();
    if (at(string_start)) {
      formatted_string(parts);
    } else {
      parts.add(nodes_, nodes_.add(Kind::string, lexer_.body));
      nodes_[parts.last].is_partial = quoting.is_long || quoting.is_bytes || lexer_.body.contains('\\');
    }
    if (hints_.is_active() && !quoting.is_long) hints_.note_string({body, lexer_.position() - 1});
    check_size();
    advance();
  }
  return parts.first == parts.last && !is_formatted ? parts.first : add(Kind::joined, parts.first);
}

void Parser::formatted_string(Children& parts) {
  const Quoting quoting = lexer_.quoting;
  if (quoting.is_template) needs(14, "a t-string");
  while (true) {
    std::string_view piece;
    const Lexer::Stop stop = lexer_.scan_text(quoting, false, piece);
    parts.add(nodes_, nodes_.add(Kind::string, piece));
    nodes_[parts.last].is_partial = quoting.is_long || piece.find_first_of("\\{}") != std::string_view::npos;
    if (stop == Lexer::Stop::quote) return;
    parts.add(nodes_, field(quoting, 0));
  }
}

// From after the "{". The closing "}" is left as the current token, as what follows it is text.
NodeId Parser::field(Quoting quoting, int depth) {
  if (depth > 2) refuse("the fields of an f-string are nested too deeply");
  if (depth == 2) needs(12, "a field nested twice in an f-string's format");
  const char* const start = lexer_.position();
  advance();
  if (at(kw_lambda)) refuse("a lambda in an f-string needs parentheses");
  NodeId value = yield_or_list();
  if (at_comprehension()) reject(lexer_.start, "a generator expression in an f-string needs parentheses", 12);
  const bool is_plain = at(right_brace);
  if (at(equals)) needs(8, "= in an f-string's field");
  accept(equals);
  if (at(bang)) {
    const char* const after = lexer_.position();
    advance();
    if (lexer_.start != after || (!at_word("r") && !at_word("s") && !at_word("a")))
      refuse("an f-string's conversion is not !r, !s or !a");
    advance();
    if (lexer_.start != after + 1) needs(12, "a space after an f-string's conversion");
  }
  const std::string_view code(start, lexer_.start);
  if (code.contains(std::string(quoting.width(), quoting.quote)))
    needs(12, "an f-string's own quotes within its field");
  if (code.contains('\\')) needs(12, "a backslash in an f-string's field");
  if (code.contains('\n') && !quoting.is_long) needs(12, "a line break in an f-string's field");
  if (lexer_.last_comment >= start) needs(12, "a comment in an f-string's field");
  if (at(colon) || at(walrus)) {
    lexer_.resume_at(lexer_.start + 1);
    std::string_view format;
    for (Lexer::Stop stop{}; (stop = lexer_.scan_text(quoting, true, format)) != Lexer::Stop::brace;) {
      if (stop == Lexer::Stop::quote) refuse("an f-string's field is never closed");
      field(quoting, depth + 1);
    }
    advance();
  }
  if (!at(right_brace)) unexpected();
  return is_plain ? value : add(Kind::other);
}

}  // namespace wheelgate::python
