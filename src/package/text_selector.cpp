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

TextSelector::Interest interest_of(std::span<const Probe* const> probes) {
  TextSelector::Interest interest;
  std::vector<std::string> needles;
  for (const Probe* probe : probes) {
    if (probe->patterns.empty()) return {.in_everything = true};
    for (const Pattern& pattern : probe->patterns) {
      interest.patterns.push_back(&pattern);
      if (pattern.needle().empty()) {
        interest.without_needle.push_back(&pattern);
      } else {
        needles.push_back(pattern.needle());
      }
    }
  }
  std::ranges::sort(needles);
  needles.erase(std::ranges::unique(needles).begin(), needles.end());
  interest.needles = NeedleSet(std::move(needles));
  return interest;
}

}  // namespace

const TextSelector::Interest* TextSelector::interest_in(std::string_view path) {
  std::vector<const Probe*> selecting;
  for (const Probe& probe : probes_) {
    if (probe.files.matches(path)) selecting.push_back(&probe);
  }
  if (selecting.empty()) return nullptr;
  const std::scoped_lock lock(mutex_);
  auto found = interests_.find(selecting);
  if (found == interests_.end()) found = interests_.emplace(selecting, interest_of(selecting)).first;
  return &found->second;
}

bool TextSelector::Interest::is_met_by(std::string_view lines) const {
  if (in_everything) return true;
  if (lines.starts_with("\xEF\xBB\xBF")) lines.remove_prefix(3);
  for (size_t at = 0; !without_needle.empty() && at < lines.size();) {
    if (any_matches(without_needle, take_line(lines, at))) return true;
  }
  for (size_t at = 0; at < lines.size();) {
    const size_t found = needles.find(lines.substr(at));
    if (found == std::string_view::npos) break;
    at += found;
    if (any_matches(patterns, take_line(lines, at))) return true;
  }
  return false;
}

}  // namespace wheelgate
