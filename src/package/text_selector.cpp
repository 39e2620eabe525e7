#include "package/text_selector.h"

#include <algorithm>

namespace wheelgate {
namespace {

// The line that holds the byte at `at`, as split_lines would give it. Moves `at` to the next line.
std::string_view take_line(std::string_view lines, size_t& at) {
  const size_t start = at == 0 ? 0 : lines.rfind('\n', at - 1) + 1;
  const size_t end = std::min(lines.find('\n', at), lines.size());
  std::string_view line = lines.substr(start, end - start);
  if (line.ends_with('\r')) line.remove_suffix(1);
  at = end + 1;
  return line;
}

bool any_matches(std::span<const Pattern* const> patterns, std::string_view line) {
  return std::ranges::any_of(patterns, [&](const Pattern* pattern) { return pattern->matches(line); });
}

}  // namespace

TextSelector::TextSelector(std::span<const Probe> probes) : probes_(probes) {
  std::vector<std::string> needles;
  for (const Probe& probe : probes) {
    for (const Pattern& pattern : probe.patterns) {
      if (!pattern.needle().empty()) needles.push_back(pattern.needle());
    }
  }
  std::ranges::sort(needles);
  needles.erase(std::ranges::unique(needles).begin(), needles.end());
  needles_ = NeedleSet(std::move(needles));
}

TextSelector::Interest TextSelector::interest_in(std::string_view path) const {
  Interest interest;
  for (const Probe& probe : probes_) {
    if (!probe.files.matches(path)) continue;
    if (probe.patterns.empty()) return {.in_everything = true};
    for (const Pattern& pattern : probe.patterns) {
      interest.patterns.push_back(&pattern);
      if (pattern.needle().empty()) interest.without_needle.push_back(&pattern);
    }
  }
  return interest;
}

bool TextSelector::is_needed(const Interest& interest, std::string_view lines) const {
  if (interest.in_everything) return true;
  if (lines.starts_with("\xEF\xBB\xBF")) lines.remove_prefix(3);
  for (size_t at = 0; !interest.without_needle.empty() && at < lines.size();) {
    if (any_matches(interest.without_needle, take_line(lines, at))) return true;
  }
  for (size_t at = 0; interest.patterns.size() > interest.without_needle.size() && at < lines.size();) {
    const size_t found = needles_.find(lines.substr(at));
    if (found == std::string_view::npos) break;
    at += found;
    if (any_matches(interest.patterns, take_line(lines, at))) return true;
  }
  return false;
}

}  // namespace wheelgate
