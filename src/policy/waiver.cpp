#include "policy/waiver.h"

#include <algorithm>

#include "policy/query.h"
#include "syntax/toml.h"

namespace wheelgate {
namespace {

std::string escaped_glob(std::string_view literal) {
  std::string glob;
  for (const char c : literal) {
    if (std::string_view("*?{}[\\").contains(c) || (c == '!' && glob.empty())) glob += '\\';
    glob += c;
  }
  return glob.starts_with("re:") ? "{r}" + glob.substr(1) : glob;
}

}  // namespace

std::string lasting_glob(std::string_view literal, std::string_view stable) {
  if (literal == stable) return escaped_glob(literal);
  const auto head = static_cast<size_t>(std::ranges::mismatch(literal, stable).in1 - literal.begin());
  size_t tail = 0;
  while (head + tail < std::min(literal.size(), stable.size()) &&
         literal.ends_with(stable.substr(stable.size() - tail - 1))) {
    ++tail;
  }
  const bool spans_folders = literal.substr(head, literal.size() - head - tail).contains('/');
  return escaped_glob(literal.substr(0, head)) + (spans_folders ? "**" : "*") +
         escaped_glob(literal.substr(literal.size() - tail));
}

Waiver parse_waiver(const Tree& table, const Rule& rule) {
  Waiver waiver{.rule = rule.id,
                .when = parse_when(table["when"]),
                .files = parse_files(table["files"]),
                .values = parse_patterns(table["values"], glob_mode(*rule.query.fact)),
                .reason = table["reason"] ? std::string(trim(table["reason"].string())) : "",
                .origin = table.origin};
  if (waiver.reason.empty()) reject(table, "a waiver needs a 'reason'");
  if (const Tree& expires = table["expires"]) {
    static const Pattern date(R"(re:^\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])$)");
    waiver.expires = expires.scalar();
    if (!date.matches(waiver.expires)) reject(expires, text("'{}' is not a date such as 2027-06-30", waiver.expires));
  }
  return waiver;
}

std::string waiver_for(const std::string& rule, std::span<const Value* const> values, const Identity& identity) {
  std::string out = text("[[waiver]]\nrule = {}\n", to_toml(rule));
  const std::string& file = values.front()->file;
  if (!file.empty()) out += text("files = [{}]\n", to_toml(lasting_glob(file, stable_path(file, identity))));
  std::vector<std::string> globs;
  for (const Value* value : values) {
    if (value->text != file) globs.push_back(lasting_glob(value->text, stable_text(*value, identity)));
  }
  globs.erase(std::ranges::unique(globs).begin(), globs.end());
  if (!globs.empty()) out += text("values = {}\n", to_toml(globs));
  return out + "reason = \"\"  # required\n";
}

}  // namespace wheelgate
