// SARIF 2.1.0, in the part that GitHub's code scanning reads. GitHub follows an alert by its rule, its path and the
// fingerprint `primaryLocationLineHash`, so none of those holds a version. It wants a location for each result, refuses
// a run of over 25,000 results, and opens alerts for suppressed results too, which is why those are only notes.

#include <algorithm>
#include <set>

#include "base/hash.h"
#include "base/text.h"
#include "engine/acceptance.h"
#include "policy/embedded.h"
#include "report/markup.h"
#include "report/report.h"
#include "report/summary.h"

namespace wheelgate {
namespace {

constexpr size_t results_per_rule = 200;
constexpr size_t description_size = 1000;
constexpr size_t message_size = 4000;
constexpr std::string_view incomplete_id = "incomplete-audit";

// One finding, and all the packages that have it.
struct Result {
  StableFinding key;
  const Finding* finding = nullptr;  // in the first of them
  std::vector<std::string> subjects;
  bool names_vary = false;  // as in Block
};

// For each rule: open findings first, and of those the errors.
std::map<std::string, std::vector<Result>> results_by_rule(const Report& report) {
  std::map<std::tuple<State, bool, StableFinding, std::string>, Result> folded;
  const Identities identities(report.audit);
  for (const Outcome& outcome : report.audit.outcomes) {
    if (outcome.findings.empty()) continue;
    const Identity identity = identities.behind(outcome);
    const std::string subject = subject_of(outcome);
    for (const Finding& finding : outcome.findings) {
      const StableFinding key = stable_finding(report.policy.rules.at(outcome.rule), finding.value, identity);
      const std::string words = for_any_python(wording_of(finding) + finding.advice->fix);
      Result& result = folded[{finding.state, finding.severity == Severity::warning, key, words}];
      if (result.subjects.empty()) result = {key, &finding};
      result.names_vary |=
          result.finding->value.file != finding.value.file || wording_of(*result.finding) != wording_of(finding);
      if (result.subjects.empty() || result.subjects.back() != subject) result.subjects.push_back(subject);
    }
  }
  std::map<std::string, std::vector<Result>> results;
  for (auto& [order, result] : folded) results[std::get<StableFinding>(order).rule].push_back(std::move(result));
  return results;
}

Tree plain(std::string content) { return Tree::table({{"text", std::move(content)}}); }

// In a message "{0}" is a placeholder and "[a](b)" a link.
Tree message_of(std::span<const std::string> lines) {
  const std::string content = clipped(trim(printable_lines(lines)), message_size);
  return plain(replace_all(replace_all(replace_all(content, "{", "{{"), "}", "}}"), "](", "] ("));
}

// Relative, with no scheme and no way up, whatever the member is called.
std::string uri_of(std::string_view path) {
  std::string uri;
  for (const std::string_view segment : split(path, '/')) {
    if (segment.empty() || segment == "." || segment == "..") continue;
    if (!uri.empty()) uri += '/';
    for (const char c : segment) {
      const bool is_plain = is_alnum(c) || std::string_view("-._~+*").contains(c);
      uri += is_plain ? std::string(1, c) : text("%{:02X}", static_cast<unsigned char>(c));
    }
  }
  return uri.empty() ? "package" : uri;
}

Tree help_of(const Rule& rule) {
  std::vector<std::string> parts{rule.why.empty() ? rule.summary : rule.why};
  if (!rule.fix.empty()) parts.push_back("Fix: " + rule.fix);
  if (!rule.see.empty()) parts.push_back("See it: " + general_command(rule));
  if (!rule.link.empty()) parts.push_back("More: " + rule.link);
  return plain(join(parts, "\n\n"));
}

Tree describe(const Rule& rule) {
  Tree tree =
      Tree::table({{"id", rule.id},
                   {"shortDescription", plain(clipped(rule.summary, description_size))},
                   {"fullDescription", plain(clipped(rule.why.empty() ? rule.summary : rule.why, description_size))},
                   {"help", help_of(rule)},
                   {"defaultConfiguration", Tree::table({{"level", to_string(rule.severity)}})}});
  if (const std::string link = web_link(rule); !link.empty()) tree.add("helpUri", link);
  if (!rule.group.empty()) tree.add("properties", Tree::table({{"tags", Tree::list_of(lower(rule.group))}}));
  return tree;
}

std::vector<std::string> lines_of(const Result& result, const Rule& rule) {
  const Finding& finding = *result.finding;
  const Value& value = finding.value;
  std::string place = result.names_vary ? in_any_build(value.file, result.key.file) : value.file;
  if (finding.line() > 0) place += text(":{}", finding.line());
  std::vector<std::string> lines{text("{}: {}", rule.summary, finding.message),
                                 text("in {}{}{}", place, place.empty() ? "" : " of ", samples_of(result.subjects))};
  if (!finding.source_line.empty()) lines.push_back("| " + finding.source_line);
  lines.append_range(value.notes);
  if (!finding.advice->effect.empty()) lines.push_back(finding.advice->effect);
  if (!finding.lowered_because.empty()) lines.push_back(warning_sentence(finding.lowered_because));
  if (!finding.advice->fix.empty()) lines.push_back("Fix: " + finding.advice->fix);
  if (result.names_vary) std::ranges::transform(lines, lines.begin(), for_any_python);
  return lines;
}

class SarifWriter {
 public:
  explicit SarifWriter(const Report& report) : report_(report) {}

  std::string write() && {
    if (report_.audit.verdict == Verdict::incomplete) add_gaps();
    std::set<std::string> ids;
    for (const Outcome& outcome : report_.audit.outcomes) ids.insert(outcome.rule);
    auto results = results_by_rule(report_);
    for (const std::string& id : ids) add_rule(report_.policy.rules.at(id), results[id]);

    Tree driver = Tree::table({{"name", "wheelgate"}, {"semanticVersion", program_version}, {"rules", rules_}});
    Tree run = Tree::table({{"tool", Tree::table({{"driver", driver}})}, {"invocations", Tree::list_of(invocation())}});
    run.add("results", std::move(results_));
    run.add("properties", Tree::table({{"verdict", to_string(report_.audit.verdict)}}));
    Tree root = Tree::table(
        {{"$schema", "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"},
         {"version", "2.1.0"}});
    root.add("runs", Tree::list_of(std::move(run)));
    return to_json(root);
  }

 private:
  // A result of the rule that was added last.
  Tree make_result(const StableFinding& key, std::string_view level, std::span<const std::string> lines) {
    const std::string digest = to_hex(sha256(text("{:?}{:?}{:?}{:?}", key.project, key.rule, key.file, key.value)));
    const std::string fingerprint = text("{}:{}", digest.substr(0, 32), ++occurrences_[digest]);
    const Tree place =
        Tree::table({{"artifactLocation", Tree::table({{"uri", uri_of(key.file.empty() ? key.project : key.file)}})},
                     {"region", Tree::table({{"startLine", 1}})}});
    return Tree::table({{"ruleId", key.rule},
                        {"ruleIndex", rules_.items().size() - 1},
                        {"level", level},
                        {"message", message_of(lines)},
                        {"locations", Tree::list_of(Tree::table({{"physicalLocation", place}}))},
                        {"partialFingerprints", Tree::table({{"primaryLocationLineHash", fingerprint}})}});
  }

  // Most viewers show results alone, and would take a run without any for a pass.
  void add_gaps() {
    const Rule rule{
        .id = std::string(incomplete_id),
        .summary = "the audit is incomplete",
        .why = "Something could not be read or judged, so the packages may have faults that are not listed.",
        .fix = "Remove each cause that the message names, and run the audit again."};
    rules_.push(describe(rule));
    std::vector<std::string> lines{rule.summary};
    lines.append_range(gaps_of(report_.audit));
    results_.push(make_result({.rule = rule.id}, "error", lines));
  }

  static std::string_view level_of(const Finding& finding) {
    return finding.state == State::open && !finding.is_hidden ? to_string(finding.severity) : "note";
  }

  static void add_suppression(Tree& result, const Finding& finding) {
    if (finding.state == State::open) return;
    const std::string reason = finding.state == State::waived ? finding.waived_because : "It is in the baseline.";
    result.add("suppressions",
               Tree::list_of(Tree::table({{"kind", "external"}, {"status", "accepted"}, {"justification", reason}})));
  }

  void add_rule(const Rule& rule, std::span<const Result> results) {
    rules_.push(describe(rule));
    const size_t shown = report_.shows_all ? results.size() : std::min(results.size(), results_per_rule);
    for (const Result& result : results.first(shown)) {
      const Finding& finding = *result.finding;
      Tree tree = make_result(result.key, level_of(finding), lines_of(result, rule));
      add_suppression(tree, finding);
      tree.add("properties", Tree::table({{"packages", result.subjects},
                                          {"file", finding.value.file},
                                          {"value", finding.value.text},
                                          {"severity", to_string(finding.severity)},
                                          {"state", to_string(finding.state)}}));
      results_.push(std::move(tree));
    }
    if (shown == results.size()) return;
    // The rest are one result, as grave as the worst of them.
    const Result& worst = results[shown];
    const std::string line =
        text("{}: {}; --all lists each", rule.summary, count_of(results.size() - shown, "more finding"));
    Tree tree = make_result({.project = worst.key.project, .rule = rule.id}, level_of(*worst.finding), {&line, 1});
    add_suppression(tree, *worst.finding);
    results_.push(std::move(tree));
  }

  Tree invocation() const {
    const Audit& audit = report_.audit;
    Tree notifications = Tree::list();
    const auto notify = [&](std::string_view level, std::span<const std::string> lines) {
      for (const std::string& line : lines)
        notifications.push(Tree::table({{"level", level}, {"message", message_of({&line, 1})}}));
    };
    notify("error", gaps_of(audit));
    notify("warning", audit.notices);
    return Tree::table(
        {{"executionSuccessful", audit.verdict != Verdict::incomplete}, {"toolExecutionNotifications", notifications}});
  }

  const Report& report_;
  Tree rules_ = Tree::list();
  Tree results_ = Tree::list();
  std::map<std::string, size_t> occurrences_;
};

}  // namespace

std::string render_sarif(const Report& report) { return SarifWriter(report).write(); }

}  // namespace wheelgate
