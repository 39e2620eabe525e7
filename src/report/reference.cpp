#include "report/reference.h"

#include <algorithm>

#include "base/text.h"
#include "report/markup.h"
#include "syntax/toml.h"

namespace wheelgate {
namespace {

// The keys that decide what a rule or derived fact does, in the order in which it reads.
std::string source_of(const std::string& heading, const Tree& table) {
  std::vector<std::string> keys{"enabled", "severity", "when",    "change", "files", "if-present", "fact",
                                "from",    "where",    "extract", "units",  "set",   "type"};
  keys.append_range(verb_keys());
  keys.append_range(std::vector<std::string>{"at-least", "per", "group-by", "warn-where", "warn-because"});
  std::string out = text("  {}  # {}\n", heading, printable(table.origin));
  for (const std::string& key : keys) {
    if (table[key]) out += text("  {} = {}\n", key, printable(to_toml(table[key])));
  }
  return out;
}

std::string severity_of(const Rule& rule) {
  return rule.warn_where.empty() || rule.severity == Severity::warning ? std::string(to_string(rule.severity))
                                                                       : "error or warning";
}

std::vector<std::string> rules_on(const FactDefinition& fact, const Policy& policy) {
  std::vector<std::string> ids;
  for (const auto& [id, rule] : policy.rules) {
    if (rule.query.fact == &fact || rule.other.fact == &fact) ids.push_back(id);
  }
  return ids;
}

std::string section(std::string_view title, std::string_view prose, const Painter& paint) {
  return prose.empty() ? "" : text("\n{}\n  {}\n", paint(Style::bold, title), wrapped(prose, 2));
}

}  // namespace

std::string explain_rule(const Rule& rule, const Painter& paint) {
  const FactDefinition& fact = *rule.query.fact;
  return text("{} ({}{}): {}\n", paint(Style::bold, rule.id), severity_of(rule), rule.is_enabled ? "" : ", opt-in",
              printable(rule.summary)) +
         section("Why it matters", rule.why, paint) + section("How to fix it", rule.fix, paint) +
         section("How to see it", general_command(rule), paint) + section("More", rule.link, paint) +
         section(text("For rule files: it tests `{}`", fact.name), fact.summary, paint) +
         text("\n{}\n{}", paint(Style::bold, "Source"), source_of(text("[rule.{}]", rule.id), rule.source));
}

std::string explain_fact(const FactDefinition& fact, const Policy& policy, const Painter& paint) {
  std::string out = text("{} (a fact of type {})\n", paint(Style::bold, printable(fact.name)), to_string(fact.type));
  out += section("What it is", fact.summary, paint) + section("Attributes", join(fact.attributes, ", "), paint) +
         section("Rules on it", join(rules_on(fact, policy), ", "), paint) +
         section("How to see it", "wheelgate inspect PATH --fact " + fact.name, paint);
  if (fact.source) out += text("\n{}\n", paint(Style::bold, "Source"));
  for (const Tree& table : one_or_more(fact.source)) out += source_of(text("[[fact.{}]]", printable(fact.name)), table);
  return out;
}

std::string list_rules(const Policy& policy, const Painter& paint) {
  std::map<std::string, std::vector<const Rule*>> groups;
  size_t width = 0;
  for (const auto& [id, rule] : policy.rules) {
    groups[rule.group.empty() ? "Other" : rule.group].push_back(&rule);
    width = std::max(width, id.size());
  }
  std::string out;
  for (const auto& [group, rules] : groups) {
    out += paint(Style::bold, printable(group)) + "\n";
    for (const Rule* rule : rules) {
      const bool is_on = std::ranges::contains(policy.selected, rule);
      out += text("  {:{}}  {:7}  {}\n", rule->id, width, is_on ? to_string(rule->severity) : "off",
                  printable(rule->summary));
    }
  }
  return out + text("\n{} of {} on. `wheelgate explain RULE` tells more.\n", policy.selected.size(),
                    count_of(policy.rules.size(), "rule"));
}

std::string list_rules_as_json(const Policy& policy) {
  Tree rules = Tree::list();
  for (const auto& [id, rule] : policy.rules) {
    Tree tests = Tree::list();
    for (const TestCase& test : policy.tests) {
      if (test.table["rule"].string() == id) tests.push(test.table["expect"]);
    }
    rules.push(Tree::table({{"id", id},
                            {"group", rule.group},
                            {"severity", severity_of(rule)},
                            {"enabled", rule.is_enabled},
                            {"selected", std::ranges::contains(policy.selected, &rule)},
                            {"summary", rule.summary},
                            {"why", rule.why},
                            {"fix", rule.fix},
                            {"see", rule.see},
                            {"link", rule.link},
                            {"fact", rule.query.fact->name},
                            {"origin", rule.source.origin},
                            {"tests", tests}}));
  }
  Tree facts = Tree::list();
  for (const auto& [name, fact] : policy.facts) {
    facts.push(Tree::table(
        {{"name", name}, {"type", to_string(fact.type)}, {"summary", fact.summary}, {"attributes", fact.attributes}}));
  }
  Tree reasons = Tree::table();
  for (const MitigationText& one : mitigations()) reasons.add(std::string(one.name), one.clause);
  return to_json(Tree::table({{"schema", 1}, {"rules", rules}, {"facts", facts}, {"reasons", reasons}}));
}

}  // namespace wheelgate
