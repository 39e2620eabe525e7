#include "report/terminal.h"

#include <array>
#include <utility>

#include "base/text.h"

namespace wheelgate {
namespace {

// fmt's debug format escapes all that is not printable Unicode. It also escapes quotes and backslashes, which are
// harmless and common, so it is only given the runs between them.
void append_escaped(std::string& out, std::string_view run) {
  const std::string quoted = wheelgate::text("{:?}", run);
  out.append(quoted, 1, quoted.size() - 2);
}

// The words, of which those between two backticks count as one, so that a command stays on one line.
std::vector<std::string_view> unbroken_runs(std::string_view paragraph) {
  std::vector<std::string_view> runs;
  size_t start = 0;
  for (size_t at = 0; at < paragraph.size(); ++at) {
    if (paragraph[at] == '`' && paragraph.substr(at + 1, 80).contains('`')) at = paragraph.find('`', at + 1);
    if (paragraph[at] != ' ') continue;
    runs.push_back(paragraph.substr(start, at - start));
    start = at + 1;
  }
  runs.push_back(paragraph.substr(start));
  return runs;
}

}  // namespace

std::string printable(std::string_view text) {
  std::string out;
  for (size_t at = text.find_first_of("\"\\"); at != std::string_view::npos; at = text.find_first_of("\"\\")) {
    append_escaped(out, text.substr(0, at));
    out += text[at];
    text.remove_prefix(at + 1);
  }
  append_escaped(out, text);
  if (trim(out).starts_with("::")) out.replace(out.find(':'), 1, "\\x3a");
  if (!out.contains("##")) return out;
  // GitHub's older commands, Azure's and TeamCity's count anywhere in a line.
  for (const std::string_view command : {"[", "vso[", "teamcity["}) {
    out = replace_all(out, wheelgate::text("##{}", command), wheelgate::text("#\\x23{}", command));
  }
  return out;
}

std::string wrapped(std::string_view prose, size_t indent, size_t width) {
  std::string out;
  for (const std::string_view paragraph : split(prose, '\n')) {
    size_t column = indent;
    if (!out.empty()) out.append("\n").append(paragraph.empty() ? 0 : indent, ' ');
    for (const std::string_view word : unbroken_runs(paragraph)) {
      if (column > indent && column + 1 + word.size() > width) {
        out.append("\n").append(indent, ' ');
        column = indent;
      }
      out.append(column > indent ? " " : "").append(printable(word));
      column += word.size() + 1;
    }
  }
  return out;
}

std::string Painter::operator()(Style style, std::string_view text) const {
  static constexpr std::array codes = {"1", "2", "1;31", "1;33", "1;32"};
  return has_color ? wheelgate::text("\x1b[{}m{}\x1b[0m", codes[std::to_underlying(style)], text) : std::string(text);
}

}  // namespace wheelgate
