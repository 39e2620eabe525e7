#include "engine/verbs.h"

#include <algorithm>
#include <tuple>

#include "engine/order.h"
#include "facts/release.h"
#include "policy/cases.h"

namespace wheelgate {
namespace {

void add_detail(Value& value, const std::string& phrase) {
  value.detail = value.detail.empty() ? phrase : text("{}; {}", phrase, value.detail);
}

std::vector<Value> unmet_requirements(const Rule& rule, const Reading& reading) {
  const bool is_pooled = rule.pools_files || reading.subject.empty() || reading.files.empty();
  const std::vector<std::string> pools = is_pooled ? std::vector<std::string>(1) : reading.files;
  std::vector<Value> unmet;
  for (const Pattern& pattern : rule.patterns) {
    // A symbol that two slices repeat counts once; a line, whose detail is its number, counts each time.
    using Sighting = std::tuple<std::string_view, std::string_view, std::string_view>;
    std::map<std::string_view, std::set<Sighting>> matches;
    for (const Value& value : reading.values) {
      if (!pattern.matches(value.text)) continue;
      matches[is_pooled ? std::string_view() : value.file].emplace(value.file, value.text, value.detail);
    }
    for (const std::string& file : pools) {
      const size_t count = matches[file].size();
      if (count >= rule.at_least) continue;
      unmet.push_back({.text = pattern.source(),
                       .file = file,
                       .detail = rule.at_least == 1 ? text("required, but no {} matches", rule.query.fact->name)
                                                    : text("{} required, {} found", rule.at_least, count)});
    }
  }
  return unmet;
}

std::vector<Value> beyond_limit(const Rule& rule, std::vector<Value> values) {
  const ValueType type = rule.query.fact->type;
  const bool is_max = rule.verb == Verb::max;
  const std::string limit = text("the {} of {}", is_max ? "maximum" : "minimum", for_people(type, rule.limit));
  std::vector<Value> beyond;
  for (Value& value : values) {
    if (!is_governed(type, value.text, rule.limit)) continue;
    const std::optional<int> order = compare_to_limit(type, value.text, rule.limit);
    if (order && (is_max ? *order <= 0 : *order >= 0)) continue;
    const std::string amount = type == ValueType::size ? text("bytes ({}), ", for_people(type, value.text)) : "";
    add_detail(value,
               order ? text("{}{} {}", amount, is_max ? "over" : "under", limit) : "cannot be compared with " + limit);
    beyond.push_back(std::move(value));
  }
  return beyond;
}

// The values of one side that the other side lacks.
std::vector<Value> unmatched(const FactDefinition& fact, std::span<const Value> values,
                             const FactDefinition& other_fact, std::span<const Value> other_values) {
  const bool are_versions = fact.type == ValueType::version || other_fact.type == ValueType::version;
  std::set<std::string> others;
  for (const Value& value : other_values) others.insert(value.text);
  const std::string rest = others.empty() ? "is absent" : "is " + samples_of(std::vector(others.begin(), others.end()));
  std::vector<Value> found;
  for (const Value& value : values) {
    const auto agrees = [&](const std::string& other) {
      spend(500);
      return versions_agree(value.text, other);
    };
    if (others.contains(value.text) || (are_versions && std::ranges::any_of(others, agrees))) continue;
    add_detail(found.emplace_back(value), text("is the {}, but {} {}", fact.name, other_fact.name, rest));
  }
  return found;
}

std::vector<Value> inequalities(const Rule& rule, const Reading& reading, const Reading& other) {
  const FactDefinition& left = *rule.query.fact;
  const FactDefinition& right = *rule.other.fact;
  if (reading.values.empty() && other.values.empty()) {
    return {{.text = left.name, .detail = text("is absent, and so is {}", right.name)}};
  }
  std::vector<Value> found = unmatched(left, reading.values, right, other.values);
  // With one value on each side, the second half would say the same again.
  if (found.empty() || other.values.size() > 1)
    found.append_range(unmatched(right, other.values, left, reading.values));
  return found;
}

}  // namespace

bool judges_each_value(const Rule& rule) { return rule.verb == Verb::forbid || rule.verb == Verb::allow; }

bool is_breach(const Rule& rule, const Value& value) {
  return (find_match(rule.patterns, value.text) != nullptr) != (rule.verb == Verb::allow);
}

size_t findings_with_attributes(const Rule& rule) {
  if (!is_numerous(rule.query) || !rule.warn_where.empty()) return SIZE_MAX;
  const auto uses_attributes = [&](const WordingCase& one) {
    const std::string forms = one.message + one.effect + one.fix + one.user_fix;
    return !one.where.empty() || std::ranges::any_of(rule.query.fact->attributes, [&](const std::string& name) {
      return forms.contains('{' + name + '}');
    });
  };
  return std::ranges::any_of(cases_of(rule), uses_attributes) ? SIZE_MAX : 50'000;
}

Keep keep_breaches(const Rule& rule) {
  if (!judges_each_value(rule)) return {};
  return [&rule, most = findings_with_attributes(rule), kept = size_t{0}](Value& value) mutable {
    if (!is_breach(rule, value)) return false;
    if (kept++ >= most) value.attributes = std::vector<Attribute>();
    // A symbol's text may be long, but other findings are mostly overhead, which their reports double.
    spend_on_bytes((is_numerous(rule.query) ? 1 : 2) * size_of(value));
    return true;
  };
}

std::vector<Value> breaches(const Rule& rule, Reading reading, const Reading& other) {
  switch (rule.verb) {
    case Verb::require:
      return unmet_requirements(rule, reading);
    case Verb::max:
    case Verb::min:
      return beyond_limit(rule, std::move(reading.values));
    case Verb::equals: {
      std::vector<Value> found;
      Effort().run([&] { found = inequalities(rule, reading, other); });
      return found;
    }
    default:
      std::erase_if(reading.values, [&](const Value& value) { return !is_breach(rule, value); });
      return std::move(reading.values);
  }
}

std::vector<Value> unmatched_files(const Rule& rule, const Reading& reading) {
  std::vector<Value> values;
  for (const Pattern& pattern : rule.query.files.included()) {
    values.push_back({.text = pattern.source(),
                      .attributes = {{"selects", "nothing"}},
                      .detail = text("selects no {}; correct 'files', or set if-present = true",
                                     reading.subject.empty() ? "file" : reading.subject)});
  }
  return values;
}

bool is_unmatched_files(const Value& value) { return value.attribute("selects") == "nothing"; }

std::vector<Value> differences(std::span<const PackageValues> packages) {
  struct Sighting {
    std::vector<Attribute> attributes;  // of the first
    std::vector<bool> is_in;
  };
  std::map<std::string, Sighting> sightings;
  for (size_t i = 0; i < packages.size(); ++i) {
    packages[i].reading->each_value([&](const Value& value) {
      const auto [found, is_new] = sightings.try_emplace(value.text);
      if (is_new) found->second = {value.attributes, std::vector<bool>(packages.size())};
      found->second.is_in[i] = true;
    });
  }
  std::vector<Value> found;
  for (const auto& [value, sighting] : sightings) {
    std::vector<std::string> with;
    std::vector<std::string> without;
    for (size_t i = 0; i < packages.size(); ++i) (sighting.is_in[i] ? with : without).push_back(packages[i].package);
    if (without.empty()) continue;
    found.push_back({.text = value,
                     .attributes = sighting.attributes,
                     .detail = text("in {} of {} packages", with.size(), packages.size()),
                     .notes = sides_of(with, without)});
  }
  return found;
}

}  // namespace wheelgate
