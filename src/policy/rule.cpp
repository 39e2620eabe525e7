#include "policy/rule.h"

#include <algorithm>

#include "policy/cases.h"
#include "policy/query.h"
#include "syntax/toml.h"

namespace wheelgate {
namespace {

// Whether `node`, if given, is the second of two words.
bool is_second(const Tree& node, std::string_view what, const std::vector<std::string>& words) {
  if (node) expect_one_of(node, what, node.string(), words);
  return node && node.string() == words[1];
}

std::string parse_limit(const Tree& node, const FactDefinition& fact) {
  std::string limit = node.scalar();
  switch (fact.type) {
    case ValueType::size:
      if (const auto size = parse_size(limit)) return std::to_string(*size);
      reject(node, text("'{}' is not a size; write it like \"850 MiB\", \"1.5 GB\" or a count of bytes", limit));
    case ValueType::number:
      if (!parse_number(limit)) reject(node, text("'{}' is not a whole number", limit));
      return limit;
    case ValueType::version:
      if (node.is(Tree::Kind::real)) reject(node, "put this version in quotes: TOML reads 2.10 as 2.1");
      if (std::ranges::none_of(limit, is_digit) || limit.find_first_of(" <>=~*") != std::string::npos) {
        reject(node, text("'{}' is not a version such as \"2.28\" or \"GLIBC_2.28\"", limit));
      }
      return limit;
    default:
      reject(node,
             text("'{}' is text, which has no order; derive a fact with type = \"version\", \"number\" or \"size\"",
                  fact.name));
  }
}

Change parse_change(const Tree& table, const Rule& rule) {
  static const std::vector<std::string> changes{"removed", "added", "growth", "shrink"};
  const Tree& node = table["change"];
  if (!node) return Change::none;
  expect_one_of(node, "change", node.string(), changes);
  expect_package_fact(node, *rule.query.fact);
  const auto change = static_cast<Change>(std::ranges::find(changes, node.string()) - changes.begin() + 1);
  const bool is_by_amount = change == Change::growth || change == Change::shrink;
  if (rule.verb != Verb::max && (is_by_amount || (rule.verb != Verb::forbid && rule.verb != Verb::allow))) {
    reject(node,
           text("change = \"{}\" goes with {}", node.string(), is_by_amount ? "'max'" : "'forbid', 'allow' or 'max'"));
  }
  const ValueType type = rule.query.fact->type;
  if (change == Change::growth && type != ValueType::size && type != ValueType::number) {
    reject(node, text("'{}' is no size or number, so it cannot grow", rule.query.fact->name));
  }
  return change;
}

Allowance parse_allowance(const Tree& operand, const Rule& rule) {
  static const Pattern percentage(R"(re:^(\d{1,9}(?:\.\d+)?) ?%$)");
  Allowance allowance;
  for (const Tree& node : one_or_more(operand)) {
    const std::string limit = node.scalar();
    const bool is_size = rule.change == Change::growth && rule.query.fact->type == ValueType::size;
    if (const auto groups = percentage.captures(limit); !groups.empty()) {
      allowance.percent = std::stod(groups[0][0]);
    } else if (const auto amount = is_size ? parse_size(limit) : parse_number(limit)) {
      allowance.amount = *amount;
    } else {
      reject(node, text("'{}' is neither a share such as \"5%\" nor {}", limit, is_size ? "a size" : "a whole number"));
    }
  }
  return allowance;
}

Verb find_verb(const std::string& id, const Tree& table) {
  std::optional<size_t> found;
  for (size_t i = 0; i < verb_keys().size(); ++i) {
    if (!table[verb_keys()[i]]) continue;
    if (found) {
      reject(table[verb_keys()[i]], text("rule '{}' has two verbs, '{}' and '{}'; write a rule for each", id,
                                         verb_keys()[*found], verb_keys()[i]));
    }
    found = i;
  }
  if (!found) reject(table, text("rule '{}' needs a verb: one of {}", id, join(verb_keys(), ", ")));
  return static_cast<Verb>(*found);
}

void parse_verb(Rule& rule, const Tree& table, const FactDefinitions& facts) {
  rule.verb = find_verb(rule.id, table);
  const Tree& operand = table[verb_keys()[static_cast<size_t>(rule.verb)]];
  const auto option = [&](std::string_view key, Verb owner) -> const Tree& {
    if (table[key] && rule.verb != owner) {
      reject(table[key], text("'{}' only goes with '{}'", key, verb_keys()[static_cast<size_t>(owner)]));
    }
    return table[key];
  };
  if (const Tree& count = option("at-least", Verb::require)) {
    if (count.integer() < 1) reject(count, "'at-least' must be 1 or more");
    rule.at_least = count.integer();
  }
  rule.pools_files =
      is_second(table["change"] ? table["per"] : option("per", Verb::require), "value of 'per':", {"file", "package"});
  rule.group_by = option("group-by", Verb::same_across).strings();
  for (const std::string& key : rule.group_by) expect_one_of(table["group-by"], "key", key, identity_keys());

  rule.change = parse_change(table, rule);
  if (rule.verb == Verb::equals || rule.verb == Verb::same_across) expect_package_fact(table["fact"], *rule.query.fact);

  if (rule.change != Change::none && rule.verb == Verb::max) {
    rule.allowance = parse_allowance(operand, rule);
  } else if (rule.verb == Verb::max || rule.verb == Verb::min) {
    rule.limit = parse_limit(operand, *rule.query.fact);
  } else if (rule.verb == Verb::equals) {
    rule.other = parse_query({}, find_fact(facts, operand));
    expect_package_fact(operand, *rule.other.fact);
  } else if (rule.verb == Verb::same_across) {
    if (!operand.boolean()) reject(operand, "'same-across' can only be true; use 'ignore' to turn a rule off");
  } else if (rule.verb != Verb::allow || !operand.is(Tree::Kind::list) || !operand.items().empty()) {
    rule.patterns = parse_patterns(operand, glob_mode(*rule.query.fact));
    if (rule.query.fact->name == "path" && !rule.patterns.empty()) parse_files(operand);  // for its checks
  }
}

}  // namespace

std::string prose(const Tree& node) {
  if (!node) return "";
  const std::string paragraphs = replace_all(replace_all(trim(node.string()), "\r", ""), "\n\n", "\r");
  return replace_all(replace_all(paragraphs, "\n", " "), "\r", "\n\n");
}

const std::vector<std::string>& verb_keys() {
  static const std::vector<std::string> keys{"forbid", "allow", "require", "max", "min", "equals", "same-across"};
  return keys;
}

const std::vector<std::string>& rule_keys() {
  static const std::vector<std::string> keys = [] {
    std::vector<std::string> all{"group",        "summary",    "why",        "fix",      "see",   "link",
                                 "enabled",      "severity",   "warn-where", "when",     "files", "fact",
                                 "where",        "if-present", "at-least",   "group-by", "per",   "change",
                                 "warn-because", "message",    "effect",     "case"};
    all.append_range(verb_keys());
    return all;
  }();
  return keys;
}

std::span<const Pattern> Rule::wanted() const {
  return verb == Verb::forbid || verb == Verb::require ? patterns : std::span<const Pattern>();
}

Scope Rule::scope() const {
  if (change != Change::none) return Scope::change;
  return verb == Verb::same_across ? Scope::release : query.fact->scope();
}

Rule parse_rule(const std::string& id, const Tree& table, const FactDefinitions& facts) {
  expect_keys(table, rule_keys());
  if (id.empty() || !std::ranges::all_of(id, [](char c) { return is_alnum(c) || c == '-' || c == '_' || c == '.'; })) {
    reject(table, text("the rule id '{}' may hold only letters, digits, '-', '_' and '.'", id));
  }
  const FactDefinition& fact = find_fact(facts, table["fact"]);
  const bool is_warning = is_second(table["severity"], "severity", {"error", "warning"});
  Rule rule{.id = id,
            .group = prose(table["group"]),
            .summary = prose(table["summary"]),
            .why = prose(table["why"]),
            .fix = prose(table["fix"]),
            .see = prose(table["see"]),
            .link = prose(table["link"]),
            .severity = is_warning ? Severity::warning : Severity::error,
            .warn_where = parse_where(table["warn-where"], fact),
            .warn_because = prose(table["warn-because"]),
            .is_enabled = !table["enabled"] || table["enabled"].boolean(),
            .if_present = table["if-present"] && table["if-present"].boolean(),
            .when = parse_when(table["when"]),
            .query = parse_query(table, fact),
            .source = table};
  parse_verb(rule, table, facts);
  // Cases are parsed when a finding needs them. A user's are parsed now too, so that a mistake shows at once.
  const auto is_users = [&](const char* key) { return table[key] && !table[key].origin.starts_with("rules/"); };
  if (is_users("message") || is_users("effect") || is_users("case")) cases_of(rule);
  if (rule.summary.empty()) {
    const std::string& verb = verb_keys()[static_cast<size_t>(rule.verb)];
    rule.summary = text("{} breaks {} = {}", fact.name, verb, to_toml(table[verb]));
  }
  return rule;
}

}  // namespace wheelgate
