#include "engine/pairing.h"

#include <algorithm>

#include "model/name.h"
#include "model/platform.h"

namespace wheelgate {
namespace {

bool share_a_system(const Identity& a, const Identity& b) {
  const std::vector<std::string> theirs = systems_of(b.platforms);
  return std::ranges::any_of(systems_of(a.platforms),
                             [&](const std::string& system) { return std::ranges::contains(theirs, system); });
}

// What tells builds apart where tags do not: conda's build string, an archive's name. Hashes and numbers change.
std::string variant_of(const Identity& identity) {
  static const Pattern word(R"(re:h[0-9a-f]{7}|((?:py|cuda|cu|rocm)\d+|[A-Za-z]))");
  std::string variant;
  for (const auto& groups : word.captures(replace_all(identity.file, "-" + identity.version, ""))) {
    variant += groups[0];
  }
  return variant;
}

// Larger is closer; nothing if the two do not serve the same users.
std::optional<std::array<bool, 6>> likeness(const Identity& a, const Identity& b) {
  if (a.format != b.format || normalize_name(a.name) != normalize_name(b.name)) return std::nullopt;
  const auto is_pure = [](const Identity& identity) {
    return identity.platforms.empty() || parse_platform(identity.platforms.front()).os == Os::any;
  };
  const bool is_same_system = share_a_system(a, b);
  if (!is_same_system && !is_pure(a) && !is_pure(b)) return std::nullopt;
  return std::array{is_same_system,
                    identity_values(a, "local") == identity_values(b, "local"),
                    a.abis == b.abis,
                    a.pythons == b.pythons,
                    systems_of(a.platforms) == systems_of(b.platforms),
                    variant_of(a) == variant_of(b)};
}

// Working out a stable path takes a few pattern matches, and values come file by file.
class StablePaths {
 public:
  explicit StablePaths(const Identity& identity) : identity_(identity) {}

  const std::string& of(const std::string& path) {
    if (path != last_) stable_ = stable_path(last_ = path, identity_);
    return stable_;
  }

 private:
  const Identity& identity_;
  std::string last_;
  std::string stable_;
};

using Keyed = std::map<std::pair<std::string, std::string>, const Value*>;

Keyed key_values(const FactSummary& summary, const Query& query, bool pools_files) {
  const Reading& reading = summary.at(query);
  StablePaths paths(summary.identity);
  Keyed keyed;
  for (const Value& value : reading.values) {
    const bool is_pooled = pools_files || reading.subject.empty();
    keyed.try_emplace({is_pooled ? "" : paths.of(value.file), stable_text(value, summary.identity)}, &value);
  }
  return keyed;
}

std::vector<const Value*> only_in(const Keyed& one, const Keyed& other) {
  std::vector<const Value*> values;
  for (const auto& [key, value] : one) {
    if (!other.contains(key)) values.push_back(value);
  }
  return values;
}

}  // namespace

std::vector<Pair> pair_packages(const FactSummaries& before, const FactSummaries& after) {
  if (before.size() == 1 && after.size() == 1) return {{before.front(), after.front()}};
  std::vector<Pair> pairs;
  for (const FactSummary* now : after) {
    Pair& pair = pairs.emplace_back(nullptr, now);
    std::optional<std::array<bool, 6>> best;
    for (const FactSummary* old : before) {
      const auto score = likeness(old->identity, now->identity);
      // Among equals, the newest Python is the nearest to one that the old release lacks.
      if (score > best ||
          (score && score == best && compare_naturally(old->identity.file, pair.before->identity.file) > 0)) {
        best = score;
        pair.before = old;
      }
    }
  }
  std::ranges::stable_sort(pairs, {}, [](const Pair& pair) -> auto& { return pair.after->identity.file; });
  return pairs;
}

Delta compare_values(const Pair& pair, const Query& query, bool pools_files) {
  const Keyed before = key_values(*pair.before, query, pools_files);
  const Keyed after = key_values(*pair.after, query, pools_files);
  return {only_in(before, after), only_in(after, before), before.size()};
}

std::vector<Resize> compare_amounts(const Pair& pair, const Query& query) {
  std::map<std::string, Resize> by_file;
  for (const auto& [summary, side] : {std::pair(pair.before, &Resize::before), std::pair(pair.after, &Resize::after)}) {
    StablePaths paths(summary->identity);
    for (const Value& value : summary->at(query).values) {
      Resize& resize = by_file[paths.of(value.file)];
      resize.file = value.file;
      resize.*side = (resize.*side).value_or(0) + parse_number(value.text).value_or(0);
    }
  }
  std::vector<Resize> resizes;
  resizes.reserve(by_file.size());
  for (auto& [file, resize] : by_file) resizes.push_back(std::move(resize));
  return resizes;
}

}  // namespace wheelgate
