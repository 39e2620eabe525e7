#include <algorithm>

#include "base/limits.h"
#include "base/text.h"
#include "engine/acceptance.h"
#include "model/name.h"

namespace wheelgate {
namespace {

constexpr int64_t format_version = 1;
constexpr std::string_view format_key = "wheelgate-baseline";

// Calls `visit` for each finding that is not waived, with how often its like has come up in that outcome.
template <typename AuditType, typename Visit>
void for_each_finding(AuditType& audit, const Policy& policy, const Visit& visit) {
  const Identities identities(audit);
  for (auto& outcome : audit.outcomes) {
    if (outcome.findings.empty()) continue;
    const Identity identity = identities.behind(outcome);
    Baseline seen;
    for (auto& finding : outcome.findings) {
      if (finding.state == State::waived) continue;
      const Rule& rule = policy.rules.at(outcome.rule);
      StableFinding key = stable_finding(rule, finding.value, identity);
      // A known warning must not hide the error that it turns into.
      if (finding.severity < rule.severity) key.value += " (warning)";
      visit(finding, key, ++seen[key]);
    }
  }
}

}  // namespace

Identities::Identities(const Audit& audit) {
  for (const PackageEntry& entry : audit.packages) by_file_.emplace(entry.identity.file, &entry.identity);
}

Identity Identities::behind(const Outcome& outcome) const {
  if (const auto found = outcome.package ? by_file_.find(*outcome.package) : by_file_.end(); found != by_file_.end()) {
    return *found->second;
  }
  const std::vector<std::string_view> words = split(outcome.release, ' ');
  return {.name = std::string(words.front()), .version = std::string(words.back())};
}

StableFinding stable_finding(const Rule& rule, const Value& value, const Identity& identity) {
  // A size is different in every build.
  const bool is_size = rule.query.fact->type == ValueType::size;
  return {normalize_name(identity.name), rule.id, as_utf8(stable_path(value.file, identity)),
          is_size ? rule.query.fact->name : as_utf8(stable_text(value, identity))};
}

Baseline make_baseline(const Audit& audit, const Policy& policy) {
  Baseline baseline;
  for_each_finding(audit, policy, [&](const Finding&, const StableFinding& key, uint64_t count) {
    baseline[key] = std::max(baseline[key], count);
  });
  return baseline;
}

void apply_baseline(Audit& audit, const Policy& policy, const Baseline& baseline) {
  for_each_finding(audit, policy, [&](Finding& finding, const StableFinding& key, uint64_t count) {
    const auto known = baseline.find(key);
    if (known != baseline.end() && count <= known->second) finding.state = State::known;
  });
}

std::string encode_baseline(const Baseline& baseline) {
  std::map<std::array<std::string, 3>, std::vector<std::string>> groups;
  for (const auto& [key, count] : baseline) {
    auto& values = groups[{key.project, key.rule, key.file}];
    values.insert(values.end(), count, key.value);
  }
  Tree findings = Tree::list();
  for (const auto& [key, values] : groups) {
    findings.push(Tree::table({{"project", key[0]}, {"rule", key[1]}, {"file", key[2]}, {"values", values}}));
  }
  return to_json(Tree::table({{std::string(format_key), format_version}, {"findings", findings}}));
}

Baseline decode_baseline(std::string_view json) {
  const Tree root = parse_json(json);
  if (!root.is(Tree::Kind::table) || !root[format_key]) malformed("it is not a baseline; --write-baseline makes one");
  if (!root[format_key].is(Tree::Kind::integer)) malformed("'{}' must be a whole number, such as 1", format_key);
  if (root[format_key].integer() != format_version) {
    fail(ErrorKind::unsupported, "a baseline of format {} needs a later wheelgate", root[format_key].integer());
  }
  Baseline baseline;
  size_t number = 0;
  ParsedSize size{"the memory that this baseline takes"};
  for (const Tree& group : root["findings"].items()) {
    ++number;
    for (const char* name : {"project", "rule", "file"}) {
      if (!group[name].is(Tree::Kind::string)) malformed("finding {} needs a string for '{}'", number, name);
    }
    StableFinding key{group["project"].string(), group["rule"].string(), group["file"].string()};
    for (const Tree& value : one_or_more(group["values"])) {
      key.value = value.string();
      size.add(2 * sizeof key + key.project.size() + key.rule.size() + key.file.size() + key.value.size());
      ++baseline[key];
    }
  }
  return baseline;
}

}  // namespace wheelgate
