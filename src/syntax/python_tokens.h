#pragma once

#include <string_view>

#include "model/cursor.h"

namespace wheelgate {

// A name or number, "\n", a whole string from its first quote on, or one other character. Empty at the end.
// Comments and continued lines are passed over.
std::string_view take_python_token(Cursor& cursor);

inline bool is_name_part(char c) { return is_word(c) || (c & 0x80) != 0; }
inline bool is_quote(char c) { return c == '"' || c == '\''; }
inline bool is_newline(char c) { return c == '\n' || c == '\r'; }
inline int bracket_step(char c) { return (c == '(' || c == '[' || c == '{') - (c == ')' || c == ']' || c == '}'); }
inline bool accept_newline(Cursor& cursor) {
  return cursor.accept("\r\n") || cursor.accept("\n") || cursor.accept("\r");
}

}  // namespace wheelgate
