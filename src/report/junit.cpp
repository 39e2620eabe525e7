// JUnit XML as Jenkins and GitLab read it: a suite for each package or release, and in it a case for each rule.
// A case holds at most one of <failure>, <error> and <skipped>.

#include <map>

#include "base/text.h"
#include "report/markup.h"
#include "report/report.h"
#include "report/summary.h"

namespace wheelgate {
namespace {

struct Case {
  std::string name;
  std::string_view element;  // empty for a pass
  std::string message;
  std::string body;
};

struct Tally {
  size_t tests = 0;
  std::map<std::string_view, size_t> elements;

  void count(const Case& one) {
    ++tests;
    ++elements[one.element];
  }
  std::string attributes() {
    return text(R"(tests="{}" failures="{}" errors="{}" skipped="{}")", tests, elements["failure"], elements["error"],
                elements["skipped"]);
  }
};

std::string quoted(std::string_view value) { return text("\"{}\"", xml_escaped(printable(value))); }

Case case_of(const Outcome& outcome, const Report& report) {
  const Rule& rule = report.policy.rules.at(outcome.rule);
  Case one{.name = rule.id, .message = outcome.reason};
  if (outcome.status == Status::skipped || outcome.status == Status::not_applicable) one.element = "skipped";
  if (outcome.is_incomplete) one.element = "error";
  for (const Severity severity : {Severity::error, Severity::warning}) {
    const Block block = block_of(outcome, severity);
    if (block.findings.empty()) continue;
    one.body += text("{}: {}\n{}", to_string(severity), printable(rule.summary), render_block(report, block));
    if (severity >= report.fail_on) {
      one.element = "failure";
      one.message = rule.summary;
    }
  }
  return one;
}

// An input that was never found has no suite, and must not leave the report green.
Case completeness(const Audit& audit) {
  Case one{.name = "complete-audit", .body = printable_lines(audit.notices)};
  if (audit.verdict != Verdict::incomplete) return one;
  return {one.name, "error", "the audit is incomplete", printable_lines(gaps_of(audit)) + one.body};
}

std::string render_case(const std::string& suite, const Case& one) {
  const std::string start = text("    <testcase classname={} name={}", quoted(suite), quoted(one.name));
  if (one.element.empty() && one.body.empty()) return start + "/>\n";
  const std::string_view element = one.element.empty() ? "system-out" : one.element;
  const std::string message = one.element.empty() ? "" : " message=" + quoted(one.message);
  return text("{0}><{1}{2}>{3}</{1}></testcase>\n", start, element, message, xml_escaped(one.body));
}

}  // namespace

std::string render_junit(const Report& report) {
  std::vector<std::pair<std::string, std::vector<Case>>> suites{{"wheelgate", {completeness(report.audit)}}};
  for (const Outcome& outcome : report.audit.outcomes) {
    if (suites.back().first != subject_of(outcome)) suites.emplace_back().first = subject_of(outcome);
    suites.back().second.push_back(case_of(outcome, report));
  }
  Tally total;
  std::string out;
  for (const auto& [name, cases] : suites) {
    Tally tally;
    std::string body;
    for (const Case& one : cases) {
      tally.count(one);
      total.count(one);
      body += render_case(name, one);
    }
    out += text("  <testsuite name={} {}>\n{}  </testsuite>\n", quoted(name), tally.attributes(), body);
  }
  return text("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"wheelgate\" {}>\n{}</testsuites>\n",
              total.attributes(), out);
}

}  // namespace wheelgate
