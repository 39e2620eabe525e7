#include "policy/cases.h"

#include <algorithm>

#include "base/text.h"
#include "policy/query.h"

namespace wheelgate {
namespace {

std::string checked_form(const Tree& node, const FactDefinition& fact) {
  std::vector<std::string> names{"value", "detail", "file", "file.name", "limit", "package.name", "package.version"};
  names.append_range(fact.attributes);
  std::string form = prose(node);
  fill_in(form, [&](std::string_view name) {
    expect_one_of(node, "placeholder", name, names);
    return std::string(name);
  });
  return form;
}

WordingCase parse_case(const Tree& table, const FactDefinition& fact) {
  static const std::vector<std::string> keys{"when", "files",  "where",    "message", "effect",
                                             "fix",  "repair", "user-fix", "minor"};
  expect_keys(table, keys);
  return {.when = parse_when(table["when"]),
          .files = parse_files(table["files"]),
          .where = parse_where(table["where"], fact),
          .message = checked_form(table["message"], fact),
          .effect = checked_form(table["effect"], fact),
          .fix = checked_form(table["fix"], fact),
          .repair = table["repair"] ? std::optional(table["repair"].string()) : std::nullopt,
          .user_fix = checked_form(table["user-fix"], fact),
          .is_minor = table["minor"] && table["minor"].boolean()};
}

}  // namespace

std::vector<WordingCase> cases_of(const Rule& rule) {
  const FactDefinition& fact = *rule.query.fact;
  std::vector<WordingCase> cases;
  for (const Tree& table : one_or_more(rule.source["case"])) cases.push_back(parse_case(table, fact));
  cases.push_back(
      {.message = checked_form(rule.source["message"], fact), .effect = checked_form(rule.source["effect"], fact)});
  return cases;
}

std::string fill_in(std::string_view form, const std::function<std::string(std::string_view)>& lookup) {
  std::string out;
  for (size_t at = 0; at < form.size(); ++at) {
    const std::string_view rest = form.substr(at);
    if (rest.starts_with("{{") || rest.starts_with("}}")) {
      out += form[at++];
    } else if (const size_t end = rest.front() == '{' ? rest.find('}') : npos; end != npos) {
      const std::string filling = lookup(rest.substr(1, end - 1));
      if (filling.empty()) return "";
      out += filling;
      at += end;
    } else {
      out += form[at];
    }
  }
  return out;
}

}  // namespace wheelgate
