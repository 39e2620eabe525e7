#include <algorithm>
#include <limits>
#include <utility>

#include "base/text.h"
#include "engine/acceptance.h"
#include "report/markup.h"
#include "report/report.h"
#include "report/summary.h"

namespace wheelgate {
namespace {

// How much of a finding is shown.
struct Budget {
  size_t subjects = 3;
  size_t files = 4;
  size_t values = 4;  // in each file
  size_t notes = 5;   // of each block
  size_t width = 200;
};

std::string shell_word(const std::string& word) {
  const auto is_plain = [](char c) { return is_alnum(c) || std::string_view("+-_./=@,:").contains(c); };
  if (std::ranges::all_of(word, is_plain)) return word.starts_with('-') ? "./" + word : word;
  return text("'{}'", replace_all(word, "'", R"('\'')"));
}

class TextWriter {
 public:
  explicit TextWriter(const Report& report) : report_(report), paint_(report.paint) {
    constexpr size_t all = std::numeric_limits<size_t>::max() - 1;
    if (report.shows_all) budget_ = {all, all, all, all, all};
  }

  std::string write() && {
    out_ = render_comparisons(report_);
    for (const Chapter& chapter : fold_findings(report_.audit)) write_chapter(chapter);
    const size_t before = out_.size();
    for (const PackageEntry& entry : report_.audit.packages) {
      for (const auto& [name, value] : entry.remarks) {
        line("note: {}: {} is {}", printable(entry.identity.file), name, printable(value));
      }
    }
    for (const std::string& notice : report_.audit.notices)
      line("{}: {}", paint_(Style::yellow, "warning"), printable(notice));
    for (const std::string& gap : gaps_of(report_.audit)) line("{}: {}", paint_(Style::red, "error"), printable(gap));
    if (has_cut_) line("{}", paint_(Style::dim, "Some values are left out; --all shows them."));
    if (out_.size() > before) out_ += '\n';
    const Verdict verdict = report_.audit.verdict;
    line("{}: {}", paint_(verdict == Verdict::pass ? Style::green : Style::red, verdict_word(verdict)),
         printable(verdict_sentence(report_.audit)));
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

  std::string shortened(std::string_view value) {
    has_cut_ |= value.size() > budget_.width;
    return printable(clipped(value, budget_.width));
  }

  void write_chapter(const Chapter& chapter) {
    const size_t count = shown(chapter.subjects.size(), budget_.subjects);
    for (size_t i = 0; i < count; ++i) line("{}", paint_(Style::bold, printable(chapter.subjects[i])));
    if (count < chapter.subjects.size()) line("and {} more packages", chapter.subjects.size() - count);
    out_ += '\n';
    for (const Block& block : chapter.blocks) write_block(block);
  }

  void write_block(const Block& block) {
    const Rule& rule = report_.policy.rules.at(block.outcome->rule);
    const Style style = block.severity == Severity::error ? Style::red : Style::yellow;
    line("{}: {}", paint_(style, text("{}[{}]", to_string(block.severity), rule.id)),
         paint_(Style::bold, printable(rule.summary)));
    write_body(block);
    out_ += '\n';
  }

  void write_body(const Block& block) {
    const Rule& rule = report_.policy.rules.at(block.outcome->rule);
    std::vector<std::span<const Value* const>> files;
    for (auto first = block.values.begin(); first != block.values.end();) {
      const auto last =
          std::find_if(first, block.values.end(), [&](const Value* value) { return value->file != (*first)->file; });
      files.emplace_back(std::exchange(first, last), last);
    }
    notes_left_ = budget_.notes;
    const size_t count = shown(files.size(), budget_.files);
    for (size_t i = 0; i < count; ++i) write_file(files[i]);
    if (count < files.size()) line("  and in {} more files", files.size() - count);
    for (auto [reason, values] : block.reasons) {
      std::ranges::sort(values);
      values.erase(std::ranges::unique(values).begin(), values.end());
      line("  {}{}", block.reasons.size() > 1 ? shortened(samples_of(values)) + ": " : "",
           printable(warning_sentence(reason)));
    }
    write_advice(rule, block);
    if (!report_.shows_waivers) return;
    const Identity identity = Identities(report_.audit).behind(*block.outcome);
    for (const std::span<const Value* const> values : files) {
      out_ += '\n';
      const std::string waiver = waiver_for(rule.id, values, identity);
      for (const std::string_view row : split_lines(waiver)) line("  {}", printable(row));
    }
  }

  void write_file(std::span<const Value* const> values) {
    const Value& first = *values.front();
    // A value that is the file's own path needs no second line.
    if (values.size() == 1 && first.text == first.file) return write_value(first, "  ", nullptr);
    const std::string total = values.size() > budget_.values + 1 ? text(" ({} values)", values.size()) : "";
    if (!first.file.empty()) line("  in {}{}", printable(first.file), total);
    const std::string_view indent = first.file.empty() ? "  " : "    ";
    const size_t count = shown(values.size(), budget_.values);
    for (size_t i = 0; i < count; ++i) write_value(*values[i], indent, i + 1 < count ? values[i + 1] : nullptr);
    if (count < values.size()) line("{}and {} more", indent, values.size() - count);
  }

  // Notes that the next value repeats are printed once, below the last to have them.
  void write_value(const Value& value, std::string_view indent, const Value* next) {
    const std::string detail = value.detail.empty() ? "" : "  " + paint_(Style::dim, shortened(value.detail));
    line("{}{}{}", indent, shortened(value.text), detail);
    if (value.notes.empty() || (next != nullptr && next->notes == value.notes)) return;
    // The first value's notes are always whole: half a search order explains nothing.
    if (notes_left_ < budget_.notes && value.notes.size() > notes_left_) {
      has_cut_ = true;
      return;
    }
    notes_left_ -= std::min(notes_left_, value.notes.size());
    for (const std::string& note : value.notes) line("{}  {}", indent, printable(note));
  }

  void write_advice(const Rule& rule, const Block& block) {
    const std::string fix = fix_for(rule, block);
    if (!fix.empty()) line("  fix:    {}", wrapped(block.distribution.empty() ? fix : printable(fix), 10));
    const std::string& file = block.values.front()->file;
    if (!rule.see.empty() && (!file.empty() || !rule.see.contains("{file}"))) {
      std::string command;
      for (const std::string_view word : split(rule.see, ' ')) {
        command += ' ';
        command += word.contains("{file}") ? replace_all(word, "{file}", shell_word(file))
                                           : replace_all(word, "{package}", shell_word(subject_of(*block.outcome)));
      }
      line("  see it:{}", printable(command));
    }
    if (!rule.link.empty()) line("  more:   {}", printable(rule.link));
  }

  const Report& report_;
  Painter paint_;
  Budget budget_;
  size_t notes_left_ = 0;
  bool has_cut_ = false;
  std::string out_;
};

}  // namespace

std::string render_text(const Report& report) { return TextWriter(report).write(); }

std::string render_block(const Report& report, const Block& block) { return TextWriter(report).write(block); }

}  // namespace wheelgate
