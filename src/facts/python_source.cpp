// Enough of Python's tokenizer to tell statements from strings and comments. A logical line ends at a newline outside
// brackets. Since Python 3.12 the {fields} of an f-string hold any code, the string's own quotes included.

#include "facts/python_source.h"

#include <algorithm>

#include "base/text.h"
#include "model/cursor.h"

namespace wheelgate {
namespace {

constexpr int deepest_field = 150;  // Python's own limit

bool is_name_part(char c) { return is_word(c) || (c & 0x80) != 0; }
bool is_quote(char c) { return c == '"' || c == '\''; }
bool is_newline(char c) { return c == '\n' || c == '\r'; }
int bracket_step(char c) { return (c == '(' || c == '[' || c == '{') - (c == ')' || c == ']' || c == '}'); }

bool accept_newline(Cursor& cursor) { return cursor.accept("\r\n") || cursor.accept("\n") || cursor.accept("\r"); }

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

// A name or number, "\n", `"` for a whole string, or one other character. Empty at the end.
std::string_view take_token(Cursor& cursor, int depth) {
  skip_gap(cursor);
  if (is_newline(cursor.peek()) && accept_newline(cursor)) return "\n";
  const std::string_view word = cursor.take_while(is_name_part);
  if (!is_quote(cursor.peek())) return word.empty() ? cursor.take(1) : word;
  const bool has_fields = is_template_prefix(word);
  if (!word.empty() && !has_fields) return word;
  skip_string(cursor, has_fields, depth);
  return "\"";
}

std::string_view peek_token(Cursor cursor) { return take_token(cursor, 0); }

std::string take_module(Cursor& cursor) {
  std::string name;
  while (true) {
    const std::string_view token = peek_token(cursor);
    const bool may_be_word = (name.empty() || name.ends_with('.')) && token != "import";
    if (token != "." && (token.empty() || !is_name_part(token.front()) || !may_be_word)) return name;
    name += take_token(cursor, 0);
  }
}

bool accept_token(Cursor& cursor, std::string_view token) {
  if (peek_token(cursor) != token) return false;
  take_token(cursor, 0);
  return true;
}

// From after `import` or `from`. Empty for the `from` of `raise` and `yield`.
std::vector<std::string> take_modules(Cursor& cursor, std::string_view keyword) {
  std::vector<std::string> modules;
  do {
    if (std::string module = take_module(cursor); !module.empty()) modules.push_back(std::move(module));
    if (keyword == "from") return accept_token(cursor, "import") ? modules : std::vector<std::string>();
    if (accept_token(cursor, "as")) take_module(cursor);
  } while (accept_token(cursor, ","));
  return modules;
}

bool opens_block(std::string_view word) {
  static constexpr std::string_view keywords[] = {"if",     "elif",    "else", "for", "while", "try",
                                                  "except", "finally", "with", "def", "class", "async"};
  return std::ranges::contains(keywords, word);
}

// A form feed resets the column.
bool is_indented(Cursor cursor) {
  const std::string_view margin = cursor.take_while([](char c) { return c == ' ' || c == '\t' || c == '\f'; });
  return !margin.empty() && margin.back() != '\f';
}

struct LineCounter {
  Cursor cursor;
  size_t line = 1;

  // `token` is in the source, and not before the last one.
  size_t line_of(std::string_view token) {
    Cursor passed{cursor.take(static_cast<size_t>(token.data() - cursor.rest.data()))};
    for (; !passed.at_end(); line += accept_newline(passed) ? 1 : 0) {
      passed.take_while([](char c) { return !is_newline(c); });
    }
    return line;
  }
};

}  // namespace

std::vector<PythonImport> find_python_imports(std::string_view source) {
  std::vector<PythonImport> imports;
  Cursor cursor{source};
  LineCounter lines{cursor};
  cursor.accept("\xEF\xBB\xBF");
  while (!cursor.at_end()) {
    const bool has_margin = is_indented(cursor);
    std::string_view token = take_token(cursor, 0);
    const bool is_guarded = has_margin || opens_block(token);
    for (int brackets = 0; !token.empty() && (token != "\n" || brackets > 0); token = take_token(cursor, 0)) {
      brackets += bracket_step(token.front());
      if (brackets > 0 || (token != "import" && token != "from")) continue;
      const size_t line = lines.line_of(token);
      for (std::string& module : take_modules(cursor, token)) imports.push_back({std::move(module), line, is_guarded});
    }
  }
  return imports;
}

}  // namespace wheelgate
