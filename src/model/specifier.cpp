#include "model/specifier.h"

#include <algorithm>
#include <set>

#include "base/effort.h"
#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"

namespace wheelgate {
namespace {

bool has_prefix(const Version& candidate, const Version& prefix, size_t parts) {
  for (size_t index = 0; index < parts; ++index) {
    if (candidate.part(index) != prefix.release[index]) return false;
  }
  return candidate.epoch == prefix.epoch;
}

Version first_dev(Version version) {
  version.dev = VersionNumber();
  return version;
}

// "<V" leaves out the pre-releases of V, unless V is one.
bool is_below(const Version& candidate, const Version& bound) {
  return candidate < (bound.is_prerelease() ? bound : first_dev(bound));
}

// ">V" leaves out the post-releases of V, unless V is a post or development release.
bool is_above(const Version& candidate, const Version& bound) {
  if (bound.post || bound.dev || !candidate.post) return candidate > bound;
  return Version{.epoch = candidate.epoch, .release = candidate.release, .pre = candidate.pre} > bound;
}

// `version` and those that follow it most closely in each of its parts. Every range that a clause about `version`
// opens holds one of them at its very start. No clause in play has more than `depth` parts in its release.
std::vector<Version> neighbours(const Version& version, size_t depth) {
  std::vector<Version> found{version};
  Version next = version;
  next.local += next.local.empty() ? "a" : ".a";
  found.push_back(next);
  next.local.clear();
  if (next.dev) next.dev = next.dev->next();
  found.push_back(next);
  next.dev.reset();
  found.push_back(next);
  next.post = next.post ? next.post->next() : VersionNumber();
  found.push_back(first_dev(next));
  next.post.reset();
  if (next.pre) next.pre->number = next.pre->number.next();
  found.push_back(first_dev(next));
  next.pre.reset();
  Version after_prefix = next;
  after_prefix.release.back() = next.release.back().next();
  found.push_back(first_dev(after_prefix));
  next.release.resize(depth);
  next.release.emplace_back("1");
  found.push_back(next);
  return found;
}

}  // namespace

bool Specifier::contains(const Version& candidate) const {
  spend(50 + 5 * (operand.size() + candidate.release.size()));
  if (relation == "===") return lower(operand) == to_string(candidate);
  const Version& bound = *version;
  if (bound.local.empty() && !candidate.local.empty()) return contains(candidate.without_local());
  if (relation == "<=") return candidate <= bound;
  if (relation == ">=") return candidate >= bound;
  if (relation == "<") return is_below(candidate, bound);
  if (relation == ">") return is_above(candidate, bound);
  if (relation == "~=") return candidate >= bound && has_prefix(candidate, bound, bound.release.size() - 1);
  const bool is_equal = is_prefix() ? has_prefix(candidate, bound, bound.release.size()) : candidate == bound;
  return is_equal == (relation == "==");
}

bool SpecifierSet::contains(const Version& candidate) const {
  return std::ranges::all_of(clauses, [&](const Specifier& clause) { return clause.contains(candidate); });
}

bool SpecifierSet::overlaps(const SpecifierSet& other) const {
  std::vector<Version> bounds{first_dev({.release = {VersionNumber()}})};
  size_t depth = 1;
  for (const SpecifierSet* set : {this, &other}) {
    for (const Specifier& clause : set->clauses) {
      if (!clause.version) continue;
      bounds.push_back(*clause.version);
      depth = std::max(depth, clause.version->release.size());
    }
  }
  const auto is_in_both = [&](const Version& candidate) { return contains(candidate) && other.contains(candidate); };
  return std::ranges::any_of(
      bounds, [&](const Version& bound) { return std::ranges::any_of(neighbours(bound, depth), is_in_both); });
}

std::optional<std::string> SpecifierSet::pin() const {
  for (const Specifier& clause : clauses) {
    if (clause.relation.starts_with("==") && !clause.is_prefix()) return clause.operand;
  }
  return std::nullopt;
}

std::optional<Specifier> parse_specifier(std::string_view source) {
  static constexpr std::string_view relations[] = {"===", "~=", "==", "!=", "<=", ">=", "<", ">"};
  source = trim(source);
  const auto relation = std::ranges::find_if(relations, [&](auto known) { return source.starts_with(known); });
  if (relation == std::end(relations)) return std::nullopt;
  std::string_view operand = trim(source.substr(relation->size()));
  if (std::ranges::any_of(operand, [](char c) { return is_space(c) || c == ';' || c == ')'; })) return std::nullopt;
  if (*relation == "===") return Specifier{"===", std::string(operand), parse_version(operand)};

  const bool is_equality = *relation == "==" || *relation == "!=";
  const bool is_prefix = is_equality && operand.ends_with(".*");
  if (is_prefix) operand.remove_suffix(2);
  const auto version = parse_version(operand);
  if (!version || (!version->local.empty() && (is_prefix || !is_equality))) return std::nullopt;
  if (is_prefix && (version->is_prerelease() || version->post)) return std::nullopt;
  if (*relation == "~=" && version->release.size() < 2) return std::nullopt;
  return Specifier{std::string(*relation), to_string(*version) + (is_prefix ? ".*" : ""), version};
}

SpecifierSet parse_specifiers(std::string_view source) {
  // `overlaps` takes time in the square of the length.
  enforce_terms(source, ",.", "the number of terms in a version specifier");
  SpecifierSet set;
  for (const std::string_view part : split(source, ',')) {
    if (trim(part).empty()) continue;
    auto clause = parse_specifier(part);
    if (!clause) malformed("'{}' is not a version specifier", trim(part));
    set.clauses.push_back(std::move(*clause));
  }
  return set;
}

std::string to_string(const SpecifierSet& set) {
  std::set<std::string> clauses;
  for (const Specifier& clause : set.clauses) clauses.insert(clause.relation + clause.operand);
  return join(std::vector(clauses.begin(), clauses.end()), ",");
}

}  // namespace wheelgate
