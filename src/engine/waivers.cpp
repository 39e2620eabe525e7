#include "engine/acceptance.h"
#include "engine/outcomes.h"
#include "policy/query.h"

namespace wheelgate {
namespace {

bool covers(const Waiver& waiver, const Value& value) {
  return selects(waiver.files, value.file) &&
         (waiver.values.empty() || find_match(waiver.values, value.text) != nullptr);
}

// Returns whether the waiver is about any of the findings, expired or not.
bool apply_waiver(const Waiver& waiver, Outcome& outcome, std::string_view today) {
  const bool has_expired = !waiver.expires.empty() && waiver.expires < today;
  bool is_used = false;
  for (Finding& finding : outcome.findings) {
    if (!covers(waiver, finding.value)) continue;
    is_used = true;
    if (has_expired) {
      auto& notes = finding.value.notes;
      notes.insert(notes.begin(),
                   text("the waiver at {} expired on {}: {}", waiver.origin, waiver.expires, waiver.reason));
    } else {
      finding.state = State::waived;
      finding.waived_because = waiver.reason;
    }
  }
  return is_used;
}

}  // namespace

void apply_waivers(Audit& audit, const Policy& policy, std::string_view today) {
  const Identities identities(audit);
  for (const Waiver& waiver : policy.waivers) {
    bool has_run = false;
    bool is_used = false;
    for (Outcome& outcome : audit.outcomes) {
      if (outcome.rule != waiver.rule || unmet_condition(waiver.when, identities.behind(outcome))) continue;
      has_run |= outcome.status == Status::passed || outcome.status == Status::failed;
      is_used |= apply_waiver(waiver, outcome, today);
    }
    if (has_run && !is_used) {
      audit.notices.push_back(
          text("{}: the waiver for {} is unused; remove it, or narrow it with 'when'", waiver.origin, waiver.rule));
    }
  }
}

}  // namespace wheelgate
