#include <algorithm>

#include "base/hash.h"
#include "base/limits.h"
#include "engine/acceptance.h"
#include "model/name.h"

namespace wheelgate {
namespace {

constexpr int64_t baseline_version = 1;
constexpr std::string_view format_key = "wheelgate-baseline";

// Calls `visit` with each finding that is not waived, its key less any fingerprint, and counts that last for one
// outcome.
void for_each_finding(auto& audit, const Policy& policy, const auto& visit) {
  const Identities identities(audit);
  for (auto& outcome : audit.outcomes) {
    if (outcome.findings.empty()) continue;
    const Identity identity = identities.behind(outcome);
    const Rule& rule = policy.rules.at(outcome.rule);
    Baseline seen;
    for (auto& finding : outcome.findings) {
      if (finding.state == State::waived) continue;
      StableFinding key = stable_finding(rule, finding.value, identity);
      // A known warning must not hide the error that it turns into.
      if (finding.severity < rule.severity) key.value += " (warning)";
      visit(finding, std::move(key), seen);
    }
  }
}

// Adds to the key of a secret what tells it from another of its kind.
class Fingerprints {
 public:
  void add(const Value& value, StableFinding& key) {
    if (!value.secret_hash) return;
    std::string& fingerprint = known_[{*value.secret_hash, key.project}];
    if (fingerprint.empty()) fingerprint = slow_fingerprint(*value.secret_hash, key.project);
    key.value += " " + fingerprint;
  }

 private:
  std::map<std::pair<std::string, std::string>, std::string> known_;
};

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
  Fingerprints fingerprints;
  for_each_finding(audit, policy, [&](const Finding& finding, StableFinding key, Baseline& seen) {
    fingerprints.add(finding.value, key);
    baseline[key] = std::max(baseline[key], ++seen[key]);
  });
  return baseline;
}

void apply_baseline(Audit& audit, const Policy& policy, const Baseline& baseline) {
  Fingerprints fingerprints;
  bool has_vague_entry = false;
  for_each_finding(audit, policy, [&](Finding& finding, StableFinding key, Baseline& seen) {
    // A fingerprint takes time, which is wasted if the baseline has nothing like the finding.
    const auto first = baseline.lower_bound(key);
    if (first == baseline.end() || first->first.file != key.file || !first->first.value.starts_with(key.value)) return;
    has_vague_entry |= finding.value.secret_hash && first->first == key;
    fingerprints.add(finding.value, key);
    const auto known = baseline.find(key);
    if (known != baseline.end() && ++seen[key] <= known->second) finding.state = State::known;
  });
  if (has_vague_entry) {
    audit.notices.emplace_back(
        "the baseline lists credentials only by kind, which no longer covers them; check them, then write it again "
        "with --write-baseline");
  }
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
  return to_json(Tree::table({{std::string(format_key), baseline_version}, {"findings", findings}}));
}

Baseline decode_baseline(std::string_view json) {
  const Tree root = parse_json(json);
  if (!root.is(Tree::Kind::table) || !root[format_key]) malformed("it is not a baseline; --write-baseline makes one");
  if (!root[format_key].is(Tree::Kind::integer)) malformed("'{}' must be a whole number, such as 1", format_key);
  if (root[format_key].integer() != baseline_version) {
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
