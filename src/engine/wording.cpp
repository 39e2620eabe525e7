#include "engine/wording.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "engine/acceptance.h"
#include "engine/order.h"
#include "engine/outcomes.h"
#include "engine/verbs.h"
#include "policy/cases.h"
#include "policy/query.h"

namespace wheelgate {
namespace {

// A detail that starts with a verb is about the value: "Name is missing". Any other is a clause of its own.
std::string plain_message(const Value& value) {
  static constexpr std::string_view verbs[] = {"appears", "bytes", "came",  "cannot", "comes",   "grew",
                                               "had",     "has",   "holds", "is",     "may",     "must",
                                               "needs",   "puts",  "was",   "starts", "selects", "does"};
  if (value.detail.empty()) return value.text;
  const std::string_view first = std::string_view(value.detail).substr(0, value.detail.find(' '));
  return text("{}{} {}", value.text, std::ranges::contains(verbs, first) ? "" : ":", value.detail);
}

std::string filling_for(std::string_view name, const Rule& rule, const Value& value, const Identity& identity) {
  const ValueType type = rule.query.fact->type;
  if (name == "value") return for_people(type, value.text);
  if (name == "limit") return for_people(type, rule.limit);
  if (name == "detail") return value.detail;
  if (name == "file") return value.file;
  if (name == "file.name") return std::string(base_name(value.file));
  if (name == "package.name") return identity.name;
  if (name == "package.version") return identity.version;
  return std::string(value.attribute(name));
}

// The built-in rules, which have a group, speak to whoever builds a package. Its users cannot follow that advice.
void advise_user(const Rule& rule, const Finding& finding, std::string_view dependency, std::string_view user_fix,
                 Advice& advice) {
  const bool is_installed = !finding.distribution.empty();
  const std::string_view distribution = is_installed ? finding.distribution : dependency;
  if (distribution.empty()) return;
  if (!user_fix.empty()) {
    advice.fix = text("{} The fault came with {}, so tell its maintainers too.", user_fix, distribution);
  } else if (rule.group != "Sets" && !rule.group.empty()) {
    advice.fix = text(
        "The fault came with {}. {} If the fault stays, tell its maintainers, and waive the finding if you do not "
        "use that part.",
        distribution, is_installed ? "Reinstall it, or try another version." : "Try another version.");
  }
}

// `cases` are those whose `when` lets the package in. `dependency` names the package if it is someone else's.
Advice word_finding(Finding& finding, const Rule& rule, std::span<const WordingCase* const> cases,
                    const Identity& identity, std::string_view dependency) {
  const Value& value = finding.value;
  const auto lookup = [&](std::string_view name) { return filling_for(name, rule, value, identity); };
  Advice advice;
  std::string user_fix;
  // A service's token is as good in a test as anywhere else.
  bool is_minor = value.mitigation == Mitigation::test_data && !value.secret_hash;
  for (const WordingCase* one : cases) {
    if (!selects(one->files, value.file) || !satisfies(value, one->where)) continue;
    if (finding.message.empty()) finding.message = fill_in(one->message, lookup);
    if (advice.effect.empty()) advice.effect = fill_in(one->effect, lookup);
    if (advice.fix.empty()) {
      advice.fix = fill_in(one->fix, lookup);
      if (!advice.fix.empty()) advice.repair = one->repair;
    }
    if (user_fix.empty()) user_fix = fill_in(one->user_fix, lookup);
    is_minor |= one->is_minor;
  }
  if (finding.message.empty()) finding.message = plain_message(value);
  if (advice.fix.empty()) advice.fix = rule.fix;
  advise_user(rule, finding, dependency, user_fix, advice);
  finding.is_minor = is_minor && finding.severity == Severity::warning;
  return advice;
}

std::vector<WordingCase> redacted_cases(const Rule& rule, const Redactor& redactor) {
  std::vector<WordingCase> cases = cases_of(rule);
  for (WordingCase& one : cases) {
    for (std::string* form : {&one.message, &one.effect, &one.fix, &one.user_fix}) redactor.hide(*form);
    if (one.repair) redactor.hide(*one.repair);
  }
  return cases;
}

bool is_quotable(const Finding& finding) { return finding.value.file.ends_with(".py") && finding.line() > 0; }

// As Python counts them: a lone carriage return ends a line too.
std::vector<std::string_view> python_lines(std::string_view source) {
  std::vector<std::string_view> lines;
  for (const std::string_view line : split_lines(source)) lines.append_range(split(line, '\r'));
  return lines;
}

}  // namespace

void word_findings(Audit& audit, const Policy& policy, const Redactor& redactor, bool shows_minor,
                   bool are_dependencies) {
  const Identities identities(audit);
  std::map<std::string_view, std::vector<WordingCase>> cases_by_rule;
  for (Outcome& outcome : audit.outcomes) {
    if (outcome.findings.empty()) continue;
    const Rule& rule = policy.rules.at(outcome.rule);
    const Identity identity = identities.behind(outcome);
    std::vector<WordingCase>& all = cases_by_rule[rule.id];
    if (all.empty()) all = redacted_cases(rule, redactor);
    std::vector<const WordingCase*> cases;
    for (const WordingCase& one : all) {
      if (!unmet_condition(one.when, identity)) cases.push_back(&one);
    }
    const std::string dependency = are_dependencies ? release_of(identity) : "";
    std::shared_ptr<const Advice> last;
    for (Finding& finding : outcome.findings) {
      const bool is_about_rule = is_unmatched_files(finding.value);
      Advice advice =
          word_finding(finding, rule, std::span(cases).first(is_about_rule ? 0 : cases.size()), identity, dependency);
      if (!last || *last != advice) last = std::make_shared<const Advice>(std::move(advice));
      finding.advice = last;
      finding.is_hidden = finding.is_minor && !shows_minor && !policy.demanded.contains(rule.id);
    }
  }
}

std::set<std::string> files_to_quote(std::span<const Outcome> outcomes, const Package& package) {
  std::set<std::string> files;
  for (const Outcome& outcome : outcomes) {
    for (const Finding& finding : outcome.findings) {
      const Member* member = is_quotable(finding) ? package.find(finding.value.file) : nullptr;
      if (member != nullptr && !member->text) files.insert(member->path);
    }
  }
  return files;
}

void quote_source_lines(std::span<Outcome> outcomes, const Package& package) {
  // A longer line is left out, since cutting it could split a credential, which the redactor would then not know.
  constexpr size_t longest_line = 400;
  // Nor would the redactor know a password that has no form of its own.
  static const Pattern sets_secret(R"(re:(?i)(pass|pwd|secret|token|key|cred|auth)\w*["'\]]*\s*[:=,][^"']*["'])");
  for (Outcome& outcome : outcomes) {
    const Member* current = nullptr;
    std::vector<std::string_view> lines;
    for (Finding& finding : outcome.findings) {
      const Member* member = is_quotable(finding) ? package.find(finding.value.file) : nullptr;
      if (member == nullptr || !member->text) continue;
      // Nothing in a line from the middle of a key shows that it is one.
      if (std::exchange(current, member) != member)
        lines = python_lines(member->text->contains("PRIVATE KEY") ? "" : std::string_view(*member->text));
      if (finding.line() > lines.size()) continue;
      const std::string_view line = trim(lines[finding.line() - 1]);
      if (line.size() <= longest_line && line != trim(finding.value.text) && !sets_secret.matches(line))
        finding.source_line = line;
    }
  }
}

}  // namespace wheelgate
