// cmake-language(7): a script is a list of `name(arguments)`. An argument is "quoted", [=[bracketed]=] or bare, and
// parentheses nest. `#` starts a comment that runs to the end of its line, or of the bracket that follows it at once.

#include "syntax/cmake_script.h"

#include <algorithm>

#include "base/effort.h"
#include "base/text.h"

namespace wheelgate {
namespace {

struct Cursor {
  std::string_view rest;
  size_t line = 1;

  std::string_view take(size_t count) {
    const std::string_view taken = rest.substr(0, count);
    rest.remove_prefix(taken.size());
    line += std::ranges::count(taken, '\n');
    return taken;
  }

  // Up to the first of `stops` that no backslash escapes.
  std::string_view take_until(std::string_view stops) {
    size_t length = 0;
    while (length < rest.size() && !stops.contains(rest[length])) length += rest[length] == '\\' ? 2 : 1;
    return take(length);
  }
};

std::optional<std::string_view> take_bracket(Cursor& cursor) {
  if (!cursor.rest.starts_with('[')) return std::nullopt;
  const size_t second = cursor.rest.find_first_not_of('=', 1);
  if (second == std::string_view::npos || cursor.rest[second] != '[') return std::nullopt;
  const std::string close = "]" + std::string(second - 1, '=') + "]";
  cursor.take(second + 1);
  const std::string_view inside = cursor.take(cursor.rest.find(close));
  cursor.take(close.size());
  return inside;
}

void skip_blanks_and_comments(Cursor& cursor) {
  while (!cursor.rest.empty() && (is_space(cursor.rest[0]) || cursor.rest[0] == '#')) {
    if (cursor.take(1) == "#" && !take_bracket(cursor)) cursor.take(cursor.rest.find('\n'));
  }
}

std::string_view take_argument(Cursor& cursor) {
  if (const std::optional<std::string_view> bracketed = take_bracket(cursor)) return *bracketed;
  if (!cursor.rest.starts_with('"')) return cursor.take_until(" \t\n\v\f\r()#\"");
  cursor.take(1);
  const std::string_view quoted = cursor.take_until("\"");
  cursor.take(1);
  return quoted;
}

// Reads from just after the opening parenthesis. False if the script ends first.
bool take_arguments(Cursor& cursor, std::vector<CMakeArgument>& arguments) {
  for (size_t depth = 1; depth > 0;) {
    skip_blanks_and_comments(cursor);
    if (cursor.rest.empty()) return false;
    if (cursor.rest[0] == '(' || cursor.rest[0] == ')') {
      depth = cursor.take(1) == "(" ? depth + 1 : depth - 1;
    } else {
      spend_on_bytes(sizeof(CMakeArgument));
      const size_t line = cursor.line;
      arguments.push_back({take_argument(cursor), line});
    }
  }
  return true;
}

}  // namespace

void for_each_cmake_command(std::string_view script, const std::function<void(const CMakeCommand&)>& visit) {
  Cursor cursor{script};
  while (!cursor.rest.empty()) {
    skip_blanks_and_comments(cursor);
    const auto name_end = std::ranges::find_if(cursor.rest, [](char c) { return !is_alnum(c) && c != '_'; });
    CMakeCommand command{.name = lower(cursor.take(name_end - cursor.rest.begin()))};
    if (command.name.empty()) {
      cursor.take(1);
      continue;
    }
    cursor.take(cursor.rest.find_first_not_of(" \t"));
    if (!cursor.rest.starts_with('(')) continue;
    cursor.take(1);
    if (take_arguments(cursor, command.arguments)) visit(command);
  }
}

}  // namespace wheelgate
