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

// A command is never wrapped, so that it can be pasted.
std::string command_section(std::string_view title, const std::string& command, std::string_view pack,
                            const Painter& paint) {
  if (command.empty()) return "";
  const bool needs_pack = !pack.empty() && command.starts_with("wheelgate ");
  std::vector<std::string> blanks;
  if (command.contains("PACKAGE")) blanks.emplace_back("your package for PACKAGE");
  if (command.contains("FILE")) blanks.emplace_back("a file in it for FILE");
  return text("\n{}{}\n  {}{}{}\n", paint(Style::bold, title),
              blanks.empty() ? "" : text(" (put {})", join(blanks, ", and ")), printable(command),
              needs_pack ? " --extend " : "", needs_pack ? pack : "");
}

std::string how_to_enable(const Rule& rule, std::string_view pack) {
  std::vector<std::string> steps;
  if (!pack.empty()) steps.push_back(text("Pass --extend {0}, or put extend = [\"{0}\"] in wheelgate.toml.", pack));
  if (!rule.is_enabled) steps.push_back(text("Put rule.{}.enabled = true in wheelgate.toml.", rule.id));
  return join(steps, " ");
}

}  // namespace

std::string explain_rule(const Rule& rule, std::string_view pack, const Painter& paint) {
  const FactDefinition& fact = *rule.query.fact;
  const std::string enabling = how_to_enable(rule, pack);
  return text("{} ({}{}): {}\n", paint(Style::bold, rule.id), severity_of(rule),
              enabling.empty() ? "" : ", off by default", printable(rule.summary)) +
         section("Why it matters", rule.why, paint) + section("How to fix it", rule.fix, paint) +
         command_section("How to see it", general_command(rule), pack, paint) +
         section("How to turn it on", enabling, paint) + section("More", rule.link, paint) +
         text("\n{}\n{}", paint(Style::bold, "Its definition, which wheelgate.toml can change"),
              source_of(text("[rule.{}]", rule.id), rule.source)) +
         text("\n  {}\n",
              wrapped(text("The key `fact` names what the rule looks at. {}: {}", fact.name, fact.summary), 2));
}

std::string explain_fact(const FactDefinition& fact, const Policy& policy, std::string_view pack,
                         const Painter& paint) {
  const bool can_be_listed = fact.scope() == Scope::package;
  std::string out = text("{} is a fact: something that wheelgate finds out about {}, and that rules can test.\n",
                         paint(Style::bold, printable(fact.name)), can_be_listed ? "a package" : "several packages");
  out += section("What it lists", fact.summary, paint) + section("Type", to_string(fact.type), paint) +
         section("Attributes, for a rule's `where`", join(fact.attributes, ", "), paint) +
         section("Rules that test it", join(rules_on(fact, policy), ", "), paint);
  if (can_be_listed)
    out += command_section("How to see it", "wheelgate inspect PACKAGE --fact " + fact.name, pack, paint);
  if (fact.source) out += text("\n{}\n", paint(Style::bold, "Its definition"));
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
  return out +
         text("\n{} of {} are on. To read about one, run a command like `wheelgate explain unresolved-library`.\n",
              policy.selected.size(), count_of(policy.rules.size(), "rule"));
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
