#include "engine/redaction.h"

#include <algorithm>
#include <utility>

#include "base/parallel.h"

namespace wheelgate {
namespace {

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

void hide(std::vector<std::string>& texts, const Redactor& redactor, std::string_view file = {}) {
  for (std::string& one : texts) redactor.hide(one, file);
}

// Returns whether it changed more than the notes.
bool hide(Value& value, const Redactor& redactor) {
  bool has_changed = redactor.hide(value.text, value.file);
  has_changed |= redactor.hide(value.detail, value.file);
  hide(value.notes, redactor, value.file);
  for (Attribute& attribute : value.attributes) has_changed |= redactor.hide(attribute.value, value.file);
  return redactor.hide(value.file) || has_changed;
}

void hide(Identity& identity, const Redactor& redactor) {
  for (std::string* one : {&identity.file, &identity.name, &identity.version}) redactor.hide(*one);
  for (auto* tags : {&identity.platforms, &identity.pythons, &identity.abis}) hide(*tags, redactor);
}

// A block that holds no credential stays as it is, and one that does may become several.
void hide_packed(PackedValues& packed, const Redactor& redactor) {
  std::vector<PackedValues> hidden(packed.size());
  parallel_for(packed.size(), [&](size_t index) {
    // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): threads cannot share what it remembers of a file
    const Redactor own = redactor;
    bool has_secret = false;
    unpack_values(packed[index], [&](Value& value) { has_secret |= hide(value, own); });
    if (!has_secret) return hidden[index].push_back(std::move(packed[index]));
    ValuePacker packer;
    unpack_values(packed[index], [&](Value& value) {
      hide(value, own);
      packer.add(value);
    });
    hidden[index] = std::move(packer).finish();
  });
  packed.clear();
  for (PackedValues& blocks : hidden) std::ranges::move(blocks, std::back_inserter(packed));
}

void hide(Reading& reading, const Redactor& redactor) {
  hide_packed(reading.packed, redactor);
  hide_key_lines(reading.values);
  for (Value& value : reading.values) hide(value, redactor);
  hide(reading.files, redactor);
  redactor.hide(reading.error);
  if (reading.skip_reason) redactor.hide(reading.skip_reason->reason);
  for (auto& [file, problem] : reading.unread) {
    redactor.hide(file);
    redactor.hide(problem.message);
  }
}

void hide(Comparison& comparison, const Redactor& redactor) {
  if (comparison.before) hide(*comparison.before, redactor);
  if (comparison.after) hide(*comparison.after, redactor);
  for (Topic& topic : comparison.topics) {
    redactor.hide(topic.title);
    redactor.hide(topic.gap);
    for (Difference& difference : topic.differences) redactor.hide(difference.text);
  }
}

}  // namespace

void hide_secrets(Audit& audit, const Redactor& redactor) {
  for (PackageEntry& entry : audit.packages) {
    hide(entry.identity, redactor);
    redactor.hide(entry.path);
    for (Attribute& remark : entry.remarks) redactor.hide(remark.value);
  }
  for (InputError& error : audit.errors) {
    redactor.hide(error.input);
    redactor.hide(error.message);
  }
  for (Outcome& outcome : audit.outcomes) {
    if (outcome.package) redactor.hide(*outcome.package);
    redactor.hide(outcome.release);
    redactor.hide(outcome.reason);
    for (Finding& finding : outcome.findings) {
      if (!finding.source_line.empty()) redactor.hide(finding.source_line, finding.value.file);
      hide(finding.value, redactor);
    }
  }
  for (Comparison& comparison : audit.comparisons) hide(comparison, redactor);
  hide(audit.notices, redactor);
}

void hide_secrets(std::span<FactSummary> summaries, const Redactor& redactor) {
  for (FactSummary& summary : summaries) {
    hide(summary.identity, redactor);
    for (auto& [key, reading] : summary.readings) hide(reading, redactor);
  }
}

void hide_secrets(Policy& policy, const Redactor& redactor) {
  for (auto& [id, rule] : policy.rules) {
    for (std::string* one :
         {&rule.group, &rule.summary, &rule.why, &rule.fix, &rule.see, &rule.link, &rule.warn_because, &rule.query.key})
      redactor.hide(*one);
  }
  for (Waiver& waiver : policy.waivers) {
    redactor.hide(waiver.reason);
    redactor.hide(waiver.origin);
  }
}

}  // namespace wheelgate
