#include <algorithm>
#include <ranges>

#include "engine/acceptance.h"
#include "engine/outcomes.h"
#include "policy/query.h"

namespace wheelgate {
namespace {

// The findings of one rule, sorted by one end of their text or their file, so that a glob is tried only on those that
// begin or end as it does.
class FindingOrder {
 public:
  enum class End { front, back };

  FindingOrder(std::string Value::* field, End end) : field_(field), end_(end) {}

  // The positions in `findings` of all that may match one of `patterns`; nothing if they are more than `most`.
  std::optional<std::vector<size_t>> candidates(std::span<const Pattern> patterns, std::span<Finding* const> findings,
                                                size_t most) {
    const auto is_open = [&](const Pattern& pattern) { return fixed_part(pattern).empty(); };
    if (patterns.empty() || std::ranges::any_of(patterns, is_open)) return std::nullopt;
    if (entries_.empty()) {
      for (const Finding* finding : findings) entries_.emplace_back(from_end(finding->value.*field_), entries_.size());
      std::ranges::sort(entries_);
    }
    std::vector<size_t> positions;
    for (const Pattern& pattern : patterns) {
      const std::string part = fixed_part(pattern);
      const auto start_of = [&](const Entry& entry) { return std::string_view(entry.first).substr(0, part.size()); };
      const auto alike = std::ranges::equal_range(entries_, std::string_view(part), {}, start_of);
      if (positions.size() + alike.size() > most) return std::nullopt;
      positions.append_range(std::views::values(alike));
    }
    std::ranges::sort(positions);
    positions.erase(std::ranges::unique(positions).begin(), positions.end());
    return positions;
  }

 private:
  using Entry = std::pair<std::string, size_t>;

  std::string from_end(std::string_view text) const {
    return end_ == End::front ? std::string(text) : std::string(text.rbegin(), text.rend());
  }

  // What every match has at that end. The slash of "**/" may be absent.
  std::string fixed_part(const Pattern& pattern) const {
    if (pattern.source().starts_with("re:")) return "";
    std::string part = from_end(pattern.source());
    part.resize(std::min(part.size(), part.find_first_of("*?{}\\")));
    if (part.ends_with('/')) part.pop_back();
    return part;
  }

  std::string Value::* field_;
  End end_;
  std::vector<Entry> entries_;
};

// What became of one rule in the whole audit.
struct RuleFindings {
  std::vector<const Outcome*> outcomes;
  std::vector<Finding*> findings;
  std::vector<const Outcome*> owners;  // of each finding
  std::array<FindingOrder, 2> by_text{
      {{&Value::text, FindingOrder::End::front}, {&Value::text, FindingOrder::End::back}}};
  std::array<FindingOrder, 2> by_file{
      {{&Value::file, FindingOrder::End::front}, {&Value::file, FindingOrder::End::back}}};

  // The positions of the findings that the waiver may cover, from whichever order gives about the fewest.
  std::vector<size_t> candidates(const Waiver& waiver) {
    constexpr size_t few = 8;
    for (size_t most = few; most < findings.size(); most *= few) {
      for (FindingOrder& order : by_text) {
        if (auto found = order.candidates(waiver.values, findings, most)) return std::move(*found);
      }
      for (FindingOrder& order : by_file) {
        if (auto found = order.candidates(waiver.files.included(), findings, most)) return std::move(*found);
      }
    }
    return std::views::iota(size_t{0}, findings.size()) | std::ranges::to<std::vector>();
  }
};

bool covers(const Waiver& waiver, const Value& value) {
  return selects(waiver.files, value.file) &&
         (waiver.values.empty() || find_match(waiver.values, value.text) != nullptr);
}

void apply_waiver(const Waiver& waiver, Finding& finding, std::string_view today) {
  if (!waiver.expires.empty() && waiver.expires < today) {
    auto& notes = finding.value.notes;
    notes.insert(notes.begin(),
                 text("the waiver at {} expired on {}: {}", waiver.origin, waiver.expires, waiver.reason));
  } else {
    finding.state = State::waived;
    finding.waived_because = waiver.reason;
  }
}

}  // namespace

void apply_waivers(Audit& audit, const Policy& policy, std::string_view today) {
  std::map<std::string_view, RuleFindings> by_rule;
  for (const Waiver& waiver : policy.waivers) by_rule.try_emplace(waiver.rule);
  for (Outcome& outcome : audit.outcomes) {
    const auto rule = by_rule.find(outcome.rule);
    if (rule == by_rule.end()) continue;
    rule->second.outcomes.push_back(&outcome);
    for (Finding& finding : outcome.findings) {
      rule->second.findings.push_back(&finding);
      rule->second.owners.push_back(&outcome);
    }
  }
  const Identities identities(audit);
  for (const Waiver& waiver : policy.waivers) {
    RuleFindings& rule = by_rule[waiver.rule];
    std::pair<const Outcome*, bool> last_asked;
    const auto is_for = [&](const Outcome* outcome) {
      if (waiver.when.empty()) return true;
      if (outcome != last_asked.first)
        last_asked = {outcome, !unmet_condition(waiver.when, identities.behind(*outcome))};
      return last_asked.second;
    };
    bool is_used = false;
    for (const size_t position : rule.candidates(waiver)) {
      if (!is_for(rule.owners[position]) || !covers(waiver, rule.findings[position]->value)) continue;
      is_used = true;
      apply_waiver(waiver, *rule.findings[position], today);
    }
    const auto has_run = [&](const Outcome* outcome) {
      return (outcome->status == Status::passed || outcome->status == Status::failed) && is_for(outcome);
    };
    if (!is_used && std::ranges::any_of(rule.outcomes, has_run)) {
      audit.notices.push_back(
          text("{}: the waiver for {} is unused; remove it, or narrow it with 'when'", waiver.origin, waiver.rule));
    }
  }
}

}  // namespace wheelgate
