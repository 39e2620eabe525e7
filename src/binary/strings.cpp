#include "binary/strings.h"

#include <algorithm>

#include "base/parallel.h"
#include "base/search.h"

namespace wheelgate {
namespace {

constexpr size_t shortest_string = 4;
// Small enough to stay in the cache while each pattern searches it.
constexpr size_t window_size = 512 << 10;

bool is_printable(char c) { return (c >= ' ' && c <= '~') || c == '\t'; }

size_t end_of_run(std::string_view data, size_t position) {
  while (position < data.size() && is_printable(data[position])) ++position;
  return position;
}

// `next_hit` gives the offset of a byte in the first run that may match.
void add_matches(std::string_view window, std::span<const Pattern> patterns, const auto& next_hit,
                 std::vector<std::string_view>& found) {
  for (size_t position = 0; position < window.size();) {
    const size_t hit = next_hit(window.substr(position));
    if (hit == std::string_view::npos) return;
    size_t start = position + hit;
    while (start > position && is_printable(window[start - 1])) --start;
    const std::string_view run = window.substr(start, end_of_run(window, start) - start);
    if (run.size() >= shortest_string && find_match(patterns, run) != nullptr) found.push_back(run);
    position = start + run.size() + 1;
  }
}

std::vector<std::string_view> matches_in(std::string_view window, std::span<const Pattern> patterns,
                                         const NeedleSet* needles) {
  std::vector<std::string_view> found;
  if (needles != nullptr) {
    add_matches(window, patterns, [&](std::string_view rest) { return needles->find(rest); }, found);
    return found;
  }
  for (const Pattern& pattern : patterns) {
    const auto next_hit = [&](std::string_view rest) {
      return pattern.needle().empty() ? 0 : find_needle(rest, pattern.needle());
    };
    add_matches(window, {&pattern, 1}, next_hit, found);
  }
  const auto start = [](std::string_view run) { return run.begin(); };
  std::ranges::sort(found, {}, start);
  found.erase(std::ranges::unique(found, {}, start).begin(), found.end());
  return found;
}

// No byte is in two of them, however the sections overlap.
std::vector<std::string_view> data_ranges(std::string_view slice, const std::vector<Section>& sections) {
  std::vector<std::pair<uint64_t, uint64_t>> bounds;
  for (const Section& section : sections) {
    if (section.role == Section::Role::data) bounds.emplace_back(section.offset, section.offset + section.size);
  }
  std::ranges::sort(bounds);
  std::vector<std::string_view> ranges;
  uint64_t covered = 0;
  for (const auto& [offset, end] : bounds) {
    const uint64_t start = std::max(offset, covered);
    if (start >= end) continue;
    ranges.push_back(slice.substr(start, end - start));
    covered = end;
  }
  return ranges;
}

// A window reaches to the end of the run that crosses its edge, and the next one starts there.
std::string_view window_of(std::string_view range, size_t index) {
  const size_t edge = (index + 1) * window_size;
  const size_t start = index == 0 ? 0 : end_of_run(range.substr(0, edge), index * window_size);
  return start == edge ? std::string_view() : range.substr(start, end_of_run(range, edge) - start);
}

}  // namespace

std::vector<EmbeddedString> find_strings(std::string_view slice, const std::vector<Section>& sections,
                                         std::span<const Pattern> patterns, const Request& request,
                                         const NeedleSet* needles) {
  std::vector<EmbeddedString> strings;
  if (patterns.empty()) return strings;
  for (const std::string_view range : data_ranges(slice, sections)) {
    std::vector<std::vector<EmbeddedString>> found((range.size() + window_size - 1) / window_size);
    parallel_for(found.size(), [&](size_t index) {
      const std::string_view window = window_of(range, index);
      for (const std::string_view run : matches_in(window, patterns, needles)) {
        request.budget().hold(sizeof(EmbeddedString) + run.size());
        found[index].push_back({.offset = static_cast<uint64_t>(run.data() - slice.data()), .text = std::string(run)});
      }
      request.release(window);
    });
    for (std::vector<EmbeddedString>& some : found) std::ranges::move(some, std::back_inserter(strings));
  }
  return strings;
}

}  // namespace wheelgate
