// GitHub's Markdown, for a job summary. Whatever comes from a package is set as code, the one place where neither
// markup nor automatic links apply. GitHub drops a summary of over 1 MiB whole, so ours ends before that.

#include <algorithm>

#include "base/text.h"
#include "report/markup.h"
#include "report/report.h"
#include "report/summary.h"

namespace wheelgate {
namespace {

constexpr size_t page_size = 1'000'000;
constexpr size_t block_size = 60'000;
constexpr size_t phrase_size = 2'000;
constexpr size_t shown_subjects = 3;

// More backticks than `content` has in a row.
std::string fence_for(std::string_view content, size_t least) {
  size_t run = 0;
  for (const char c : content) {
    run = c == '`' ? run + 1 : 0;
    least = std::max(least, run + 1);
  }
  std::string fence(least, '`');
  return fence;
}

std::string code_span(std::string_view phrase) {
  const std::string content = clipped(printable(phrase), phrase_size);
  const std::string fence = fence_for(content, 1);
  return text("{0}{1}{2}{1}{0}", fence, fence.size() > 1 ? " " : "", content);
}

// `lines` are printable.
std::string code_block(std::string_view lines) {
  std::string content = clipped(lines, block_size);
  while (content.ends_with('\n')) content.pop_back();
  return text("{0}text\n{1}\n{0}\n\n", fence_for(content, 3), content);
}

std::string prose(std::string_view phrase) {
  std::string out;
  for (const char c : clipped(printable(phrase), phrase_size)) {
    if (std::string_view(R"(\`*_[]<>&#|~$)").contains(c)) out += '\\';
    out += c;
  }
  return out;
}

std::string opening(const Report& report) {
  const Audit& audit = report.audit;
  std::string out = text("## wheelgate: {}\n\n{}\n\n", verdict_word(audit.verdict), verdict_sentence(audit));
  for (const auto& lines : {closing_lines(audit, report.shows_all), table_by_package(audit, report.shows_all)}) {
    if (!lines.empty()) out += code_block(printable_lines(lines));
  }
  if (audit.verdict == Verdict::incomplete)
    out += "### What was not audited\n\n" + code_block(printable_lines(gaps_of(audit)));
  if (!audit.notices.empty()) out += "### Notices\n\n" + code_block(printable_lines(audit.notices));
  return out;
}

std::string finding(const FoldedBlock& folded, const Report& report) {
  const Rule& rule = report.policy.rules.at(folded.block.outcome->rule);
  std::vector<std::string> subjects;
  subjects.reserve(folded.subjects.size());
  for (const std::string& subject : folded.subjects) subjects.push_back(code_span(subject));
  return text("### {} {}: {}\n\nIn {}\n\n{}", to_string(folded.block.severity), code_span(rule.id), prose(rule.summary),
              samples_of(subjects, shown_subjects), code_block(render_block(report, folded.block)));
}

std::string package_list(const Audit& audit) {
  std::vector<std::string> lines;
  lines.reserve(audit.packages.size());
  for (const PackageEntry& entry : audit.packages)
    lines.push_back(text("{:>10}  {}", format_size(entry.identity.size), entry.identity.file));
  return text("<details><summary>{}</summary>\n\n{}</details>\n", count_of(lines.size(), "package"),
              code_block(printable_lines(lines)));
}

}  // namespace

std::string render_markdown(const Report& report) {
  std::string ending;
  if (!report.audit.comparisons.empty()) ending += "### Changes\n\n" + code_block(render_comparisons(report));
  if (!report.audit.packages.empty()) ending += package_list(report.audit);

  std::string out = opening(report);
  const std::vector<FoldedBlock> blocks = blocks_by_severity(report.audit);
  for (size_t i = 0; i < blocks.size(); ++i) {
    const std::string section = finding(blocks[i], report);
    if (out.size() + section.size() + ending.size() > page_size) {
      out += text("**No room for {}.** The other formats have them.\n\n", count_of(blocks.size() - i, "more finding"));
      break;
    }
    out += section;
  }
  return out + ending;
}

}  // namespace wheelgate
