// GitHub's workflow commands: "::error title=TITLE::MESSAGE", a line each, with "%" and line ends percent-encoded.
// They name no file, since a package's members are not in the repository. A step shows its first ten of each level.

#include "base/text.h"
#include "report/markup.h"
#include "report/report.h"
#include "report/summary.h"

namespace wheelgate {
namespace {

constexpr size_t subjects_in_annotation = 3;

// `title` is ours or a rule's id, so it needs no escapes. `message` is printable but for its line ends.
std::string annotation(Severity level, std::string_view title, std::string_view message) {
  return text("::{} title=wheelgate {}::{}\n", to_string(level), title,
              replace_all(replace_all(trim(message), "%", "%25"), "\n", "%0A"));
}

}  // namespace

std::string render_github(const Report& report) {
  const Audit& audit = report.audit;
  const std::string verdict = text("{}: {}\n", verdict_word(audit.verdict), printable(verdict_sentence(audit)));
  const std::vector<FoldedBlock> blocks = blocks_by_severity(audit);
  std::string out = render_comparisons(report);
  if (audit.verdict == Verdict::incomplete) {
    out += annotation(Severity::error, "is incomplete", printable_lines(gaps_of(audit)));
  } else if (audit.verdict == Verdict::fail && blocks.front().block.severity == Severity::warning) {
    out += annotation(Severity::error, "fails on warnings", verdict);
  }
  for (const auto& [subjects, block] : blocks) {
    const Rule& rule = report.policy.rules.at(block.outcome->rule);
    out += annotation(block.severity, rule.id,
                      text("{}\n{}\n{}", printable(rule.summary),
                           printable(samples_of(subjects, subjects_in_annotation)), render_block(report, block)));
  }
  for (const std::string& notice : audit.notices) out += annotation(Severity::warning, "notice", printable(notice));
  return out + printable_lines(closing_lines(audit, report.shows_all)) + verdict;
}

}  // namespace wheelgate
