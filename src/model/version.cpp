#include "model/version.h"

#include <algorithm>
#include <initializer_list>
#include <tuple>

#include "base/limits.h"
#include "base/text.h"
#include "model/cursor.h"

namespace wheelgate {
namespace {

bool accept_separator(Cursor& cursor) { return cursor.accept(".") || cursor.accept("-") || cursor.accept("_"); }

// The number in a suffix such as ".post1", "-rev" or "r_2", if one of `words` comes next.
std::optional<VersionNumber> take_suffix(Cursor& cursor, std::initializer_list<std::string_view> words) {
  Cursor ahead = cursor;
  accept_separator(ahead);
  if (std::ranges::none_of(words, [&](std::string_view word) { return ahead.accept(word); })) return std::nullopt;
  accept_separator(ahead);
  cursor = ahead;
  return VersionNumber(cursor.take_while(is_digit));
}

std::optional<Version::Pre> take_pre(Cursor& cursor) {
  if (auto number = take_suffix(cursor, {"alpha", "a"})) return Version::Pre{"a", *number};
  if (auto number = take_suffix(cursor, {"beta", "b"})) return Version::Pre{"b", *number};
  if (auto number = take_suffix(cursor, {"preview", "pre", "c", "rc"})) return Version::Pre{"rc", *number};
  return std::nullopt;
}

std::optional<VersionNumber> take_post(Cursor& cursor) {
  if (is_digit(cursor.peek(1)) && cursor.accept("-")) return VersionNumber(cursor.take_while(is_digit));
  return take_suffix(cursor, {"post", "rev", "r"});
}

bool is_numeric(std::string_view part) { return std::ranges::all_of(part, is_digit); }

std::optional<std::string> take_local(Cursor& cursor) {
  std::vector<std::string> parts;
  do {
    const std::string_view part = cursor.take_while(is_alnum);
    if (part.empty()) return std::nullopt;
    parts.push_back(is_numeric(part) ? VersionNumber(part).text() : std::string(part));
    enforce(Limit::terms, parts.size(), "the number of parts in a version");
  } while (accept_separator(cursor));
  return join(parts, ".");
}

// Numbers sort above words.
std::weak_ordering compare_local(std::string_view a, std::string_view b) {
  if (a.empty() || b.empty()) return a <=> b;
  const auto key = [](std::string_view part) { return std::pair(is_numeric(part) ? part.size() : 0, part); };
  const auto left = split(a, '.');
  const auto right = split(b, '.');
  return std::lexicographical_compare_three_way(left.begin(), left.end(), right.begin(), right.end(),
                                                [&](auto x, auto y) { return key(x) <=> key(y); });
}

// Within one release: 1.0.dev0 < 1.0a1.dev0 < 1.0a1 < 1.0 < 1.0.post1.dev0 < 1.0.post1.
auto suffix_key(const Version& version) {
  const int stage = version.pre ? 1 : (version.dev && !version.post ? 0 : 2);
  return std::tuple(stage, version.pre, version.post, !version.dev, version.dev);
}

}  // namespace

Version Version::without_local() const {
  Version copy = *this;
  copy.local.clear();
  return copy;
}

std::weak_ordering Version::operator<=>(const Version& other) const {
  if (epoch != other.epoch) return epoch <=> other.epoch;
  for (size_t index = 0; index < std::max(release.size(), other.release.size()); ++index) {
    if (const auto order = part(index) <=> other.part(index); order != 0) return order;
  }
  if (const auto order = suffix_key(*this) <=> suffix_key(other); order != 0) return order;
  return compare_local(local, other.local);
}

std::optional<Version> parse_version(std::string_view source) {
  const std::string lowered = lower(trim(source));
  Cursor cursor{lowered};
  Version version;
  cursor.accept("v");
  if (Cursor ahead = cursor; !ahead.take_while(is_digit).empty() && ahead.accept("!")) {
    version.epoch = VersionNumber(cursor.take_while(is_digit));
    cursor = ahead;
  }
  if (!is_digit(cursor.peek())) return std::nullopt;
  do {
    version.release.emplace_back(cursor.take_while(is_digit));
    enforce(Limit::terms, version.release.size(), "the number of parts in a version");
  } while (is_digit(cursor.peek(1)) && cursor.accept("."));
  version.pre = take_pre(cursor);
  version.post = take_post(cursor);
  version.dev = take_suffix(cursor, {"dev"});
  if (cursor.accept("+")) {
    const auto local = take_local(cursor);
    if (!local) return std::nullopt;
    version.local = *local;
  }
  if (!cursor.at_end()) return std::nullopt;
  return version;
}

std::string to_string(const Version& version) {
  std::vector<std::string> parts;
  parts.reserve(version.release.size());
  for (const VersionNumber& number : version.release) parts.push_back(number.text());
  std::string result = (version.epoch.is_zero() ? "" : version.epoch.text() + "!") + join(parts, ".");
  if (version.pre) result += version.pre->phase + version.pre->number.text();
  if (version.post) result += ".post" + version.post->text();
  if (version.dev) result += ".dev" + version.dev->text();
  if (!version.local.empty()) result += "+" + version.local;
  return result;
}

}  // namespace wheelgate
