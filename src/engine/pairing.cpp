#include "engine/pairing.h"

#include <algorithm>

#include "model/name.h"
#include "model/platform.h"

namespace wheelgate {
namespace {

// What tells builds apart where tags do not: conda's build string, an archive's name. Hashes and numbers change.
std::string variant_of(const Identity& identity) {
  static const Pattern word(R"(re:h[0-9a-f]{7}|((?:py|cuda|cu|rocm)\d+|[A-Za-z]))");
  std::string variant;
  for (const auto& groups : word.captures(replace_all(identity.file, "-" + identity.version, ""))) {
    variant += groups[0];
  }
  return variant;
}

// All that decides which packages of one project and format are a pair.
struct BuildTraits {
  explicit BuildTraits(const Identity& identity)
      : is_pure(identity.platforms.empty() || parse_platform(identity.platforms.front()).os == Os::any),
        local(identity_values(identity, "local").front()),
        abis(identity.abis),
        pythons(identity.pythons),
        systems(systems_of(identity.platforms)),
        variant(variant_of(identity)) {}
  auto operator<=>(const BuildTraits&) const = default;

  bool is_pure;
  std::string local;
  std::vector<std::string> abis;
  std::vector<std::string> pythons;
  std::vector<std::string> systems;
  std::string variant;
};

// Larger is closer; nothing if the two do not serve the same users.
std::optional<std::array<bool, 6>> likeness(const BuildTraits& a, const BuildTraits& b) {
  const bool is_same_system = std::ranges::find_first_of(a.systems, b.systems) != a.systems.end();
  if (!is_same_system && !a.is_pure && !b.is_pure) return std::nullopt;
  return std::array{is_same_system,         a.local == b.local,     a.abis == b.abis,
                    a.pythons == b.pythons, a.systems == b.systems, a.variant == b.variant};
}

// Among equals, the newest Python is the nearest to one that the old release lacks.
bool is_preferred(const FactSummary* one, const FactSummary* other) {
  return other == nullptr || compare_naturally(one->identity.file, other->identity.file) > 0;
}

using Builds = std::map<BuildTraits, const FactSummary*>;

const FactSummary* most_alike(const Builds& builds, const BuildTraits& traits) {
  if (const auto same = builds.find(traits); same != builds.end()) return same->second;
  const FactSummary* chosen = nullptr;
  std::optional<std::array<bool, 6>> best;
  for (const auto& [old_traits, old] : builds) {
    const auto score = likeness(old_traits, traits);
    if (score > best || (score && score == best && is_preferred(old, chosen))) {
      best = score;
      chosen = old;
    }
  }
  return chosen;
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

// The distinct values of a reading, sorted by what stays the same from one release to the next.
class StableKeys {
 public:
  StableKeys(const FactSummary& summary, const Query& query, bool pools_files) {
    const Reading& reading = summary.at(query);
    StablePaths paths(summary.identity);
    reading.each_value([&](const Value& value) {
      const size_t start = texts_.size();
      if (!pools_files && !reading.subject.empty()) texts_.append(paths.of(value.file)) += '\0';
      texts_ += stable_text(value, summary.identity);
      keys_.push_back({start, texts_.size() - start, keys_.size()});
    });
    const auto text_of = [&](const Key& key) { return this->text_of(key); };
    std::ranges::stable_sort(keys_, {}, text_of);
    keys_.erase(std::ranges::unique(keys_, {}, text_of).begin(), keys_.end());
  }

  size_t size() const { return keys_.size(); }

  // The positions of the values that `other` lacks.
  std::vector<size_t> missing_from(const StableKeys& other) const {
    std::vector<size_t> positions;
    auto theirs = other.keys_.begin();
    for (const Key& key : keys_) {
      while (theirs != other.keys_.end() && other.text_of(*theirs) < text_of(key)) ++theirs;
      if (theirs == other.keys_.end() || other.text_of(*theirs) != text_of(key)) positions.push_back(key.position);
    }
    return positions;
  }

 private:
  struct Key {
    size_t start = 0;
    size_t size = 0;
    size_t position = 0;
  };

  std::string_view text_of(const Key& key) const { return std::string_view(texts_).substr(key.start, key.size); }

  std::string texts_;
  std::vector<Key> keys_;
};

}  // namespace

std::vector<Pair> pair_packages(const FactSummaries& before, const FactSummaries& after) {
  if (before.size() == 1 && after.size() == 1) return {{before.front(), after.front()}};
  std::map<std::pair<PackageFormat, std::string>, Builds> projects;
  const auto builds_like = [&](const FactSummary* summary) -> Builds& {
    return projects[{summary->identity.format, normalize_name(summary->identity.name)}];
  };
  for (const FactSummary* old : before) {
    const FactSummary*& chosen = builds_like(old)[BuildTraits(old->identity)];
    if (is_preferred(old, chosen)) chosen = old;
  }
  std::vector<Pair> pairs;
  pairs.reserve(after.size());
  for (const FactSummary* now : after) pairs.push_back({most_alike(builds_like(now), BuildTraits(now->identity)), now});
  std::ranges::stable_sort(pairs, {}, [](const Pair& pair) -> auto& { return pair.after->identity.file; });
  return pairs;
}

Delta compare_values(const Pair& pair, const Query& query, bool pools_files) {
  const StableKeys before(*pair.before, query, pools_files);
  const StableKeys after(*pair.after, query, pools_files);
  return {before.missing_from(after), after.missing_from(before), before.size()};
}

void each_value_at(const Reading& reading, std::span<const size_t> positions,
                   const std::function<void(size_t, const Value&)>& visit) {
  if (positions.empty()) return;
  std::vector<std::pair<size_t, size_t>> wanted;
  wanted.reserve(positions.size());
  for (const size_t position : positions) wanted.emplace_back(position, wanted.size());
  std::ranges::sort(wanted, std::greater());
  size_t position = 0;
  reading.each_value([&](const Value& value) {
    if (wanted.empty() || wanted.back().first != position++) return;
    visit(wanted.back().second, value);
    wanted.pop_back();
  });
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
