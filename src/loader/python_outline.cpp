#include "loader/python_outline.h"

#include <algorithm>

#include "base/effort.h"
#include "model/python_tokens.h"

namespace wheelgate {
namespace {

// A logical line, which brackets and backslashes may spread over several.
struct Statement {
  size_t indent = 0;
  std::vector<std::string_view> names;
};

// Short lists are gone with their file, and cost only time.
void append(std::vector<std::string_view>& list, std::string_view item) {
  constexpr size_t short_list = 1 << 16;
  spend(20);
  if (list.size() > short_list) spend_on_bytes(2 * sizeof(std::string_view));
  list.push_back(item);
}

void read_statement(Cursor& cursor, Statement& statement, PythonOutline& outline) {
  statement.indent = cursor.take_while([](char c) { return c == ' ' || c == '\t'; }).size();
  statement.names.clear();
  int brackets = 0;
  for (std::string_view token = take_python_token(cursor); !token.empty() && (token != "\n" || brackets > 0);
       token = take_python_token(cursor)) {
    brackets += bracket_step(token.front());
    if (is_name_part(token.front())) append(statement.names, token);
    const bool is_short_string = is_quote(token.front()) && token.size() > 2 && token[1] != token[0];
    if (is_short_string) append(outline.literals, token.substr(1, token.size() - 2));
  }
}

// Sorts imports into guarded ones and others, which is known only once their `try` statement has ended.
class ImportSorter {
 public:
  explicit ImportSorter(PythonOutline& outline) : outline_(outline) {}

  void add(const Statement& statement) {
    const std::string_view first = statement.names.front();
    const bool is_clause = first == "except" || first == "else" || first == "finally";
    close_from(statement.indent + (is_clause ? 1 : 0));
    if (!open_.empty() && is_clause && open_.back().indent == statement.indent) {
      open_.back().clause = first;
      open_.back().has_handler |= first == "except";
    }
    if (first == "try" && open_.size() < deepest) open_.push_back({statement.indent, first});
    if (!open_.empty() && open_.back().clause == "except") {
      open_.back().raises |=
          std::ranges::contains(statement.names, "raise") || std::ranges::contains(statement.names, "exit");
    }
    if (!std::ranges::contains(statement.names, "import")) return;
    for (size_t i = 0; i < statement.names.size(); ++i) {
      spend_on_bytes(32);
      if (i == 0 || statement.names[i - 1] != "as") keep(statement.names[i]);
    }
  }

  void close_from(size_t indent) {
    while (!open_.empty() && open_.back().indent >= indent) {
      const Try ended = std::move(open_.back());
      open_.pop_back();
      for (const std::string_view name : ended.imports) {
        // A second attempt may well raise: the first one showed that the module is known to be optional.
        if (ended.has_handler && (!ended.raises || outline_.guarded_imports.contains(name))) {
          outline_.guarded_imports.insert(name);
        } else {
          keep(name);
        }
      }
    }
  }

 private:
  struct Try {
    size_t indent = 0;
    std::string_view clause;
    bool has_handler = false;
    bool raises = false;
    std::vector<std::string_view> imports;
  };
  static constexpr size_t deepest = 100;  // Python's own limit on indentation

  void keep(std::string_view name) {
    spend(10 * open_.size());
    const auto guard = std::ranges::find(open_.rbegin(), open_.rend(), "try", &Try::clause);
    if (guard == open_.rend()) {
      outline_.imports.insert(name);
    } else {
      guard->imports.push_back(name);
    }
  }

  PythonOutline& outline_;
  std::vector<Try> open_;
};

}  // namespace

PythonOutline outline_python(std::string_view source, bool (*is_wanted)(std::string_view name)) {
  spend(3 * source.size());
  PythonOutline outline;
  ImportSorter sorter(outline);
  Cursor cursor{source};
  cursor.accept("\xEF\xBB\xBF");
  for (Statement statement; !cursor.at_end();) {
    read_statement(cursor, statement, outline);
    if (statement.names.empty()) continue;
    for (const std::string_view name : statement.names) {
      if (is_wanted(name) && outline.names.insert(name).second) spend_on_bytes(48);
    }
    sorter.add(statement);
  }
  sorter.close_from(0);
  return outline;
}

}  // namespace wheelgate
