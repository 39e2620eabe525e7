#include "facts/python_source.h"

#include <algorithm>

#include "base/effort.h"
#include "base/text.h"
#include "model/python_tokens.h"

namespace wheelgate {
namespace {

// More imports than any real file has, past which their memory counts.
constexpr size_t short_list = 1 << 16;

std::string_view peek_token(Cursor cursor) { return take_python_token(cursor); }

std::string take_module(Cursor& cursor) {
  std::string name;
  while (true) {
    const std::string_view token = peek_token(cursor);
    const bool may_be_word = (name.empty() || name.ends_with('.')) && token != "import";
    if (token != "." && (token.empty() || !is_name_part(token.front()) || !may_be_word)) return name;
    name += take_python_token(cursor);
  }
}

bool accept_token(Cursor& cursor, std::string_view token) {
  if (peek_token(cursor) != token) return false;
  take_python_token(cursor);
  return true;
}

// From after `import` or `from`. Empty for the `from` of `raise` and `yield`.
std::vector<std::string> take_modules(Cursor& cursor, std::string_view keyword) {
  std::vector<std::string> modules;
  do {
    if (std::string module = take_module(cursor); !module.empty()) {
      if (modules.size() > short_list) spend_on_bytes(2 * sizeof(std::string));
      modules.push_back(std::move(module));
    }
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
  spend(3 * source.size());
  std::vector<PythonImport> imports;
  Cursor cursor{source};
  LineCounter lines{cursor};
  cursor.accept("\xEF\xBB\xBF");
  while (!cursor.at_end()) {
    const bool has_margin = is_indented(cursor);
    std::string_view token = take_python_token(cursor);
    const bool is_guarded = has_margin || opens_block(token);
    for (int brackets = 0; !token.empty() && (token != "\n" || brackets > 0); token = take_python_token(cursor)) {
      brackets += bracket_step(token.front());
      if (brackets > 0 || (token != "import" && token != "from")) continue;
      const size_t line = lines.line_of(token);
      for (std::string& module : take_modules(cursor, token)) {
        if (imports.size() > short_list) spend_on_bytes(2 * sizeof(PythonImport));
        imports.push_back({std::move(module), line, is_guarded});
      }
    }
  }
  return imports;
}

}  // namespace wheelgate
