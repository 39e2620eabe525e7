// Core metadata has the form of an e-mail, and Python's email parser is its definition: "Name: value" lines, which
// indented lines continue, up to the first line that is neither. The rest is the body.

#include "package/headers.h"

#include <algorithm>

#include "base/limits.h"
#include "base/text.h"

namespace wheelgate {
namespace {

// A line ends in LF, CRLF or CR.
std::string_view take_line(std::string_view& rest) {
  const std::string_view line = {rest.begin(),
                                 std::ranges::find_if(rest, [](char c) { return c == '\r' || c == '\n'; })};
  rest.remove_prefix(line.size());
  if (rest.starts_with('\r')) rest.remove_prefix(1);
  if (rest.starts_with('\n')) rest.remove_prefix(1);
  return line;
}

bool is_continuation(std::string_view line) { return line.starts_with(' ') || line.starts_with('\t'); }

std::string_view without_indent(std::string_view line) {
  return line.substr(std::min(line.find_first_not_of(" \t"), line.size()));
}

bool is_field(std::string_view line) {
  const size_t colon = line.find(':');
  return colon != std::string_view::npos &&
         std::ranges::all_of(line.substr(0, colon), [](char c) { return c > ' ' && c <= '~'; });
}

}  // namespace

Headers parse_headers(std::string_view content, std::string file) {
  Headers headers{.file = std::move(file)};
  if (!is_utf8(content)) headers.defects.emplace_back("the file is not UTF-8");
  if (content.starts_with("\xEF\xBB\xBF")) {
    headers.defects.emplace_back("the file starts with a byte order mark, which hides every field from installers");
    content.remove_prefix(3);
  }
  const std::string fields = "the number of fields in " + headers.file;
  const std::string size = "the size of the fields in " + headers.file;
  const size_t whole_size = content.size();
  bool is_in_field = false;
  for (size_t number = 1; !content.empty(); ++number) {
    const std::string_view rest = content;
    const std::string_view line = take_line(content);
    if (line.empty()) break;
    enforce(Limit::fields, headers.fields.size(), fields);
    enforce(Limit::header_size, whole_size - content.size(), size);
    if (is_continuation(line) && is_in_field) {
      std::string& value = headers.fields.back().value;
      value += value.empty() ? std::string(without_indent(line)) : text("\n{}", line);
      continue;
    }
    is_in_field = is_field(line) && !line.starts_with(':');
    if (is_in_field) {
      const size_t colon = line.find(':');
      headers.fields.push_back(
          {std::string(line.substr(0, colon)), std::string(without_indent(line.substr(colon + 1)))});
    } else if (is_continuation(line) || line.starts_with(':') || line.starts_with("From ")) {
      if (headers.defects.size() < 10)
        headers.defects.push_back(
            text("line {} {}belongs to no field", number, line.starts_with(' ') ? "is indented, but " : ""));
    } else {
      headers.defects.push_back(text("line {} is not a field, so installers see no field after it", number));
      content = rest;
      break;
    }
  }
  headers.body = content;
  return headers;
}

}  // namespace wheelgate
