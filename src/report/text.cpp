// The report for a terminal. A block says what is wrong and where, then its effect on users, the fix, and commands.

#include <algorithm>
#include <limits>
#include <ranges>
#include <utility>

#include "base/text.h"
#include "engine/acceptance.h"
#include "report/commands.h"
#include "report/markup.h"
#include "report/report.h"
#include "report/summary.h"

namespace wheelgate {
namespace {

// How much of a block is shown.
struct Budget {
  size_t subjects = 3;
  size_t files = 4;
  size_t findings = 4;  // in each file
  size_t notes = 5;     // of each block
  size_t width = 200;   // of a name
};

using FindingSpan = std::span<const Finding* const>;

std::vector<FindingSpan> split_by_file(FindingSpan findings) {
  std::vector<FindingSpan> files;
  for (auto first = findings.begin(); first != findings.end();) {
    const auto is_elsewhere = [&](const Finding* finding) { return finding->value.file != (*first)->value.file; };
    const auto last = std::find_if(first, findings.end(), is_elsewhere);
    files.emplace_back(std::exchange(first, last), last);
  }
  return files;
}

// The fix without the names of the finding itself. Findings that agree in this are mended in the same way.
std::string kind_of_fix(const Finding& finding) {
  std::string fix = finding.advice->fix;
  for (const std::string_view name : {std::string_view(finding.value.text), base_name(finding.value.file)}) {
    if (!name.empty()) fix = replace_all(fix, name, "*");
  }
  return fix;
}

class TextWriter {
 public:
  explicit TextWriter(const Report& report) : report_(report), paint_(report.paint), identities_(report.audit) {
    constexpr size_t all = std::numeric_limits<size_t>::max() / 8;
    if (report.shows_all) budget_ = {all, all, all, all, all};
  }

  std::string write() && {
    const Audit& audit = report_.audit;
    out_ = render_comparisons(report_);
    if (audit.comparisons.empty() && report_.has_table) write_table();
    for (const Chapter& chapter : fold_findings(audit)) write_chapter(chapter);
    for (const PackageEntry& entry : audit.packages) {
      for (const Attribute& remark : entry.remarks) {
        line("note: {}: the most portable tag that it can have is {}", printable(entry.identity.file),
             printable(remark.value));
      }
    }
    for (const std::string& notice : audit.notices) line("{}: {}", paint_(Style::yellow, "warning"), printable(notice));
    for (const std::string& gap : gaps_of(audit)) line("{}: {}", paint_(Style::red, "error"), printable(gap));
    if (has_cut_) line("{}", paint_(Style::dim, "note: long lists are cut short; --all shows them whole"));
    for (const std::string& closing : closing_lines(audit, report_.shows_all)) line("{}", printable(closing));
    line("{}: {}", paint_(audit.verdict == Verdict::pass ? Style::green : Style::red, verdict_word(audit.verdict)),
         verdict_sentence(audit));
    return std::move(out_);
  }

  std::string write(const Block& block) && {
    write_body(block);
    return std::move(out_);
  }

 private:
  template <typename... Args>
  void line(fmt::format_string<Args...> format, Args&&... args) {
    out_.append(text(format, std::forward<Args>(args)...)) += '\n';
  }

  // How many of `count` items to show. "And 1 more" would take the room of the item itself.
  size_t shown(size_t count, size_t budget) {
    has_cut_ |= count > budget + 1;
    return count > budget + 1 ? budget : count;
  }

  // Words about the finding that hold for all packages of the block, with a long name cut short.
  std::string phrase(std::string words, const Finding& finding) {
    if (block_->names_vary) words = for_any_python(words);
    const std::string& name = finding.value.text;
    has_cut_ |= name.size() > budget_.width || words.size() > 3 * budget_.width;
    if (name.size() > budget_.width) words = replace_all(words, name, clipped(name, budget_.width));
    if (words.size() <= 3 * budget_.width) return words;
    // A long path must not push out the words after it, which say what is wrong.
    std::string kept;
    for (const auto word : std::views::split(words, ' ')) kept += clipped(std::string_view(word), budget_.width) + ' ';
    kept.pop_back();
    return clipped(kept, 3 * budget_.width);
  }

  void write_table() {
    const std::vector<std::string> rows = table_by_package(report_.audit, report_.shows_all);
    for (const std::string& row : rows) line("{}", &row == rows.data() ? paint_(Style::bold, row) : row);
    if (!rows.empty()) out_ += '\n';
  }

  void write_chapter(const Chapter& chapter) {
    const size_t count = shown(chapter.subjects.size(), budget_.subjects);
    for (size_t i = 0; i < count; ++i) line("{}", paint_(Style::bold, printable(chapter.subjects[i])));
    if (count < chapter.subjects.size()) line("and {} more packages", chapter.subjects.size() - count);
    out_ += '\n';
    for (const Block& block : chapter.blocks) {
      const Rule& rule = report_.policy.rules.at(block.outcome->rule);
      const Style style = block.severity == Severity::error ? Style::red : Style::yellow;
      line("{}: {}", paint_(style, text("{}[{}]", to_string(block.severity), rule.id)),
           paint_(Style::bold, printable(rule.summary)));
      write_body(block);
      out_ += '\n';
    }
  }

  void write_body(const Block& block) {
    block_ = &block;
    identity_ = identities_.behind(*block.outcome);
    notes_left_ = budget_.notes;
    const std::vector<FindingSpan> files = split_by_file(block.findings);
    const std::span<const FindingSpan> listed = std::span(files).first(shown(files.size(), budget_.files));
    std::vector<const Finding*> printed;
    for (const FindingSpan file : listed) printed.append_range(file.first(shown(file.size(), budget_.findings)));
    // What all findings share is said once, at the end. Anything else stands below the findings that it is for.
    const auto is_shared = [&](const auto& part) {
      return std::ranges::all_of(printed, [&](const Finding* one) { return part(*one) == part(*printed.front()); });
    };
    const bool has_one_fix = is_shared([](const Finding& one) -> auto& { return one.advice->fix; });
    shares_fix_ = has_one_fix || is_shared(kind_of_fix);
    shares_effect_ = is_shared([](const Finding& one) -> auto& { return one.advice->effect; });
    shares_reason_ = is_shared([](const Finding& one) -> auto& { return one.lowered_because; });
    for (const FindingSpan file : listed) write_file(file);
    if (listed.size() < files.size()) line("  and in {} more files", files.size() - listed.size());
    write_advice(printed, has_one_fix ? "" : " The same goes for the others.");
    if (report_.shows_waivers) write_waivers(files);
  }

  void write_file(FindingSpan findings) {
    const std::string& path = findings.front()->value.file;
    const std::string file = block_->names_vary ? in_any_build(path, stable_path(path, identity_)) : path;
    const size_t count = shown(findings.size(), budget_.findings);
    // A message that starts with the file's path needs no heading.
    const bool has_heading = !path.empty() && (findings.size() > 1 || findings.front()->value.text != path ||
                                               !findings.front()->message.starts_with(path));
    const std::string indent(has_heading ? 4 : 2, ' ');
    for (size_t i = 0; i < count; ++i) {
      const Finding& finding = *findings[i];
      if (has_heading && (i == 0 || finding.line() != findings[i - 1]->line())) {
        line("  in {}{}", printable(file), finding.line() > 0 ? text(":{}", finding.line()) : "");
        if (!finding.source_line.empty())
          line("    {} {}", paint_(Style::dim, "|"), printable(phrase(finding.source_line, finding)));
      }
      write_finding(finding, indent, i + 1 < count ? findings[i + 1] : nullptr);
    }
    if (count < findings.size()) line("{}and {} more", indent, findings.size() - count);
  }

  // What the next finding repeats is printed once, below the last to have it.
  void write_finding(const Finding& finding, const std::string& indent, const Finding* next) {
    line("{}{}", indent, printable(phrase(finding.message, finding)));
    if (next == nullptr || next->value.notes != finding.value.notes) write_notes(finding, indent);
    if (!shares_effect_ && (next == nullptr || next->advice->effect != finding.advice->effect))
      write_labelled(indent + "  effect: ", phrase(finding.advice->effect, finding));
    if (!shares_reason_ && (next == nullptr || next->lowered_because != finding.lowered_because))
      write_reason(finding, indent + "  ");
    if (!shares_fix_ && (next == nullptr || next->advice->fix != finding.advice->fix))
      write_labelled(indent + "  fix:    ", phrase(finding.advice->fix, finding));
  }

  void write_notes(const Finding& finding, std::string_view indent) {
    const std::vector<std::string>& notes = finding.value.notes;
    // The first finding's notes are always whole: half a search order explains nothing.
    if (notes_left_ < budget_.notes && notes.size() > notes_left_) {
      has_cut_ = true;
      return;
    }
    notes_left_ -= std::min(notes_left_, notes.size());
    for (const std::string& note : notes)
      line("{}  {}", indent, paint_(Style::dim, printable(block_->names_vary ? for_any_python(note) : note)));
  }

  void write_reason(const Finding& finding, std::string_view indent) {
    if (!finding.lowered_because.empty()) line("{}{}", indent, printable(warning_sentence(finding.lowered_because)));
  }

  void write_labelled(std::string_view label, std::string_view prose) {
    if (!prose.empty()) line("{}{}", paint_(Style::bold, label), wrapped(prose, label.size()));
  }

  void write_advice(FindingSpan printed, const char* after_fix) {
    const Finding& first = *printed.front();
    if (shares_effect_) write_labelled("  effect: ", phrase(first.advice->effect, first));
    if (shares_reason_) write_reason(first, std::string(shares_effect_ && !first.advice->effect.empty() ? 10 : 2, ' '));
    if (shares_fix_) write_labelled("  fix:    ", phrase(first.advice->fix, first) + after_fix);
    const Rule& rule = report_.policy.rules.at(block_->outcome->rule);
    write_commands();
    if (!rule.link.empty()) line("{}{}", paint_(Style::bold, "  more:   "), printable(rule.link));
  }

  void write_commands() {
    const std::vector<PrintedCommand> commands = commands_for(report_, *block_);
    for (const PrintedCommand& command : commands)
      line("  {} {}", paint_(Style::bold, text("{}:", command.label)), command.line);
    if (block_->is_shared && !commands.empty())
      line("          {}", paint_(Style::dim, "(and likewise for the other packages)"));
  }

  void write_waivers(std::span<const FindingSpan> files) {
    for (const FindingSpan findings : files) {
      std::vector<const Value*> values;
      for (const Finding* finding : findings) values.push_back(&finding->value);
      out_ += '\n';
      const std::string waiver = waiver_for(block_->outcome->rule, values, identity_);
      for (const std::string_view row : split_lines(waiver)) line("  {}", printable(row));
    }
  }

  const Report& report_;
  Painter paint_;
  Identities identities_;
  Budget budget_;
  bool has_cut_ = false;
  std::string out_;

  // Of the block that is being written.
  const Block* block_ = nullptr;
  Identity identity_;
  size_t notes_left_ = 0;
  bool shares_effect_ = true;
  bool shares_fix_ = true;
  bool shares_reason_ = true;
};

}  // namespace

std::string render_text(const Report& report) { return TextWriter(report).write(); }

std::string render_block(const Report& report, const Block& block) { return TextWriter(report).write(block); }

}  // namespace wheelgate
