#include "engine/redaction.h"

#include <algorithm>

#include "base/text.h"
#include "policy/query.h"

namespace wheelgate {
namespace {

class Redactor {
 public:
  explicit Redactor(const Tree& table) {
    for (const auto& [name, row] : table["token"].entries()) {
      signatures_.push_back(
          {parse_filter(row["files"], GlobMode::path), parse_patterns(row["patterns"], GlobMode::text)});
    }
    signatures_.push_back(
        {{}, {Pattern(R"(re:://[^\s/:@]*:([^\s/@$][^\s/@]*)@)"), Pattern("re:PRIVATE KEY-----(.{32,})")}});
  }

  void hide(std::string& words, std::string_view file = "") const {
    for (const auto& [files, patterns] : signatures_) {
      if (!selects(files, file)) continue;
      for (const Pattern& pattern : patterns) {
        for (const std::vector<std::string>& groups : pattern.captures(words)) {
          if (!groups.empty() && !groups[0].empty()) words = replace_all(words, groups[0], "***");
        }
      }
    }
  }

 private:
  struct Signature {
    Filter files;
    std::vector<Pattern> patterns;
  };
  std::vector<Signature> signatures_;
};

}  // namespace

void hide_secrets(Audit& audit, const Policy& policy) {
  const auto is_empty = [](const Outcome& outcome) { return outcome.findings.empty(); };
  if (audit.comparisons.empty() && std::ranges::all_of(audit.outcomes, is_empty)) return;
  const Redactor redactor(policy.tables("secrets"));
  for (Outcome& outcome : audit.outcomes) {
    for (Finding& finding : outcome.findings) {
      Value& value = finding.value;
      redactor.hide(value.text, value.file);
      redactor.hide(value.detail, value.file);
      for (std::string& note : value.notes) redactor.hide(note, value.file);
      for (Attribute& attribute : value.attributes) redactor.hide(attribute.value, value.file);
    }
  }
  for (Comparison& comparison : audit.comparisons) {
    for (Topic& topic : comparison.topics) {
      for (Difference& difference : topic.differences) redactor.hide(difference.text);
    }
  }
}

}  // namespace wheelgate
