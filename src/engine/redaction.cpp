#include "engine/redaction.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "policy/query.h"

namespace wheelgate {
namespace {

constexpr size_t shortest_secret = 6;  // with what marks it as one
// Each costs a pass over the text, so one with more is hidden whole.
constexpr size_t most_secrets = 100;

// The lines of a PEM block are values of their own, and nothing but their place marks them as a key.
void hide_key_lines(std::span<Value> values) {
  static const Pattern base64("re:[A-Za-z0-9+/]{32}");
  const std::string* file = nullptr;  // in which a key has begun
  bool is_in_body = false;
  for (Value& value : values) {
    if (file != nullptr && (*file != value.file || value.text.contains("-----END "))) file = nullptr;
    // The last line may be short.
    const bool follows_body = std::exchange(is_in_body, file != nullptr && base64.matches(value.text));
    if (file != nullptr && (is_in_body || follows_body)) value.text = "***";
    if (value.text.contains("PRIVATE KEY") && !value.text.contains("-----END ")) file = &value.file;
  }
}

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

  void hide(std::string& words, std::string_view file = "") {
    if (words.size() < shortest_secret) return;
    for (const Pattern* pattern : patterns_for(file)) {
      const std::vector<std::vector<std::string>> matches = pattern->captures(words);
      if (matches.size() > most_secrets) {
        words = "***";
        return;
      }
      for (const std::vector<std::string>& groups : matches) {
        if (!groups.empty() && !groups[0].empty()) words = replace_all(words, groups[0], "***");
      }
    }
  }

  void hide(Value& value) {
    hide(value.text, value.file);
    hide(value.detail, value.file);
    for (std::string& note : value.notes) hide(note, value.file);
    for (Attribute& attribute : value.attributes) hide(attribute.value, value.file);
  }

 private:
  // Values come file by file.
  const std::vector<const Pattern*>& patterns_for(std::string_view file) {
    if (last_file_ == file) return last_patterns_;
    last_file_ = file;
    last_patterns_.clear();
    for (const auto& [files, patterns] : signatures_) {
      if (!selects(files, file)) continue;
      for (const Pattern& pattern : patterns) last_patterns_.push_back(&pattern);
    }
    return last_patterns_;
  }

  struct Signature {
    Filter files;
    std::vector<Pattern> patterns;
  };
  std::vector<Signature> signatures_;
  std::optional<std::string> last_file_;
  std::vector<const Pattern*> last_patterns_;
};

}  // namespace

void hide_secrets(Audit& audit, const Policy& policy) {
  const auto is_plain = [](const Outcome& outcome) { return outcome.findings.empty() && !outcome.is_incomplete; };
  if (audit.comparisons.empty() && audit.errors.empty() && std::ranges::all_of(audit.outcomes, is_plain)) return;
  Redactor redactor(policy.tables("secrets"));
  for (InputError& error : audit.errors) redactor.hide(error.message);
  for (Outcome& outcome : audit.outcomes) {
    if (outcome.is_incomplete) redactor.hide(outcome.reason);
    for (Finding& finding : outcome.findings) redactor.hide(finding.value);
  }
  for (Comparison& comparison : audit.comparisons) {
    for (Topic& topic : comparison.topics) {
      for (Difference& difference : topic.differences) redactor.hide(difference.text);
    }
  }
}

void hide_secrets(std::span<Digest> digests, const Policy& policy) {
  Redactor redactor(policy.tables("secrets"));
  for (Digest& digest : digests) {
    for (auto& [key, reading] : digest.readings) {
      hide_key_lines(reading.values);
      for (Value& value : reading.values) redactor.hide(value);
    }
  }
}

}  // namespace wheelgate
