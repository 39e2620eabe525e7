#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "syntax/python/source.h"

namespace wheelgate::python {

// clang-format off
enum class Token : uint8_t {
  // These can start an expression.
  name, number, string, string_start, left_paren, left_bracket, left_brace, minus, plus, tilde, star, ellipsis,
  kw_none, kw_true, kw_false, kw_not, kw_lambda, kw_await,
  // These cannot.
  end, newline, right_paren, right_bracket, right_brace, comma, colon, semicolon, dot, equals, augmented, walrus, arrow,
  bang, double_star, slash, double_slash, percent, at, pipe, caret, ampersand, shift,
  less, less_equal, greater, greater_equal, equal, not_equal,
  kw_and, kw_as, kw_assert, kw_async, kw_break, kw_class, kw_continue, kw_def, kw_del, kw_elif, kw_else, kw_except,
  kw_finally, kw_for, kw_from, kw_global, kw_if, kw_import, kw_in, kw_is, kw_nonlocal, kw_or, kw_pass, kw_raise,
  kw_return, kw_try, kw_while, kw_with, kw_yield,
};
// clang-format on

// Ends the parsing of a statement. It never leaves the parser.
struct SyntaxError {
  const char* place = nullptr;
  std::string message;
  int valid_before = 0;
};
[[noreturn]] void reject(const char* place, std::string_view message, int valid_before = 0);

// The prefix and the quotes of a string.
struct Quoting {
  char quote = '"';
  bool is_long = false;
  bool is_raw = false;
  bool is_bytes = false;
  bool is_template = false;

  size_t width() const { return is_long ? 3 : 1; }
};

// Python measures indentation twice, with tabs of 8 columns and of 1, and both must agree about the blocks.
struct Indent {
  uint32_t columns = 0;
  uint32_t characters = 0;
};

// Holds one token at a time. Copy it to look ahead. There are no tokens for indentation: the parser compares `indent`
// at the start of each logical line. An f-string or t-string gives `string_start`, and the parser then takes turns
// with `scan_text` and `next`.
class Lexer {
 public:
  explicit Lexer(const Source& source);

  Token token = Token::newline;
  const char* start = nullptr;  // of the token
  Indent indent;                // of the logical line
  Quoting quoting;              // of the last string
  std::string_view body;        // of the last `string`, between its quotes
  const char* last_comment = nullptr;

  std::string_view text() const { return {start, position_}; }
  const char* position() const { return position_; }
  void next();

  // Reads the text of an f-string, and stops after a "{" that opens a field, after the closing quotes, or before the
  // "}" that ends a format specification.
  enum class Stop { field, quote, brace };
  Stop scan_text(Quoting string, bool is_format, std::string_view& scanned);
  // Goes on from within the current token, as the ":" of a field may have been read as part of ":=".
  void resume_at(const char* place) { position_ = place; }

  // After a fault, moves to the next line that starts with a name in its first column.
  void skip_to_top_level();

 private:
  const char* start_line(const char* at);
  const char* skip_comment(const char* at);
  const char* scan_word(const char* at);
  const char* scan_number(const char* at);
  const char* scan_string(const char* at, std::string_view prefix);
  const char* scan_other(const char* at);
  const char* skip_escape(const char* at, Quoting string) const;
  void check_characters(std::string_view characters, Quoting string) const;
  void open_bracket(const char* at);

  const char* position_;
  const char* end_;
  const char* outermost_bracket_ = nullptr;
  int brackets_ = 0;
  bool is_utf8_;
};

}  // namespace wheelgate::python
