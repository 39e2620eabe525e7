#include <algorithm>
#include <utility>

#include "base/text.h"
#include "report/markup.h"
#include "report/report.h"

namespace wheelgate {
namespace {

constexpr size_t shown_differences = 5;
constexpr size_t shown_packages = 3;
constexpr size_t shown_width = 140;

std::string size_change(uint64_t before, uint64_t after) {
  return text("{}{}", after < before ? '-' : '+', format_size(std::max(before, after) - std::min(before, after)));
}

// A new version number or timestamp moves a size by a few bytes, which only --all shows.
bool is_slight(uint64_t before, uint64_t after, const Report& report) {
  return !report.shows_all && std::max(before, after) - std::min(before, after) < 1024;
}

bool is_slight(const Difference& difference, const Report& report) {
  return difference.size_before && difference.size_after &&
         is_slight(*difference.size_before, *difference.size_after, report);
}

std::string tally(const Topic& topic) {
  const bool has_sizes =
      std::ranges::any_of(topic.differences, [](const Difference& one) { return one.size_after.has_value(); });
  std::vector<std::string> parts;
  for (const auto kind : {Difference::Kind::removed, Difference::Kind::added, Difference::Kind::changed}) {
    const uint64_t count =
        std::ranges::count(topic.differences, kind, &Difference::kind) + topic.unlisted.at(std::to_underlying(kind));
    if (count > 0)
      parts.push_back(
          text("{} {}", count, kind == Difference::Kind::changed && has_sizes ? "resized" : to_string(kind)));
  }
  return join(parts, ", ");
}

std::string render_difference(const Difference& difference, const Report& report) {
  std::string out = printable(report.shows_all ? difference.text : clipped(difference.text, shown_width));
  if (difference.size_before || difference.size_after) {
    out = text("{:>11}  {}", size_change(difference.size_before.value_or(0), difference.size_after.value_or(0)), out);
  }
  if (difference.kind == Difference::Kind::changed) return text("    ~ {}\n", out);
  const bool is_added = difference.kind == Difference::Kind::added;
  return text("    {} {}\n", report.paint(is_added ? Style::green : Style::red, is_added ? "+" : "-"), out);
}

std::string render_topic(const Topic& topic, const Report& report) {
  if (!topic.gap.empty()) return text("  {}: not compared: {}\n", topic.title, printable(topic.gap));
  const auto slight =
      std::ranges::count_if(topic.differences, [&](const Difference& one) { return is_slight(one, report); });
  std::string out =
      text("  {}: {}{}\n", topic.title, tally(topic), slight > 0 ? text(" ({} by less than 1 KiB)", slight) : "");
  // Where there are no sizes to go by, samples of what went must not crowd out all that came.
  std::map<Difference::Kind, size_t> counts;
  for (const Difference& difference : topic.differences) {
    if (is_slight(difference, report)) continue;
    const bool has_size = difference.size_before || difference.size_after;
    size_t& count = counts[has_size ? Difference::Kind::changed : difference.kind];
    if (report.shows_all || ++count <= shown_differences) out += render_difference(difference, report);
  }
  return out;
}

}  // namespace

std::string render_comparisons(const Report& report) {
  std::string out;
  std::string briefly;
  size_t detailed = 0;
  for (const auto& [before, after, topics] : report.audit.comparisons) {
    if (!before || !after) {
      briefly += text("{} {}\n", before ? "gone:" : "new: ", printable((before ? before : after)->file));
    } else if (!report.shows_all && ++detailed > shown_packages) {
      briefly += text("also: {} ({})\n", printable(after->file),
                      is_slight(before->size, after->size, report) ? "about the same size"
                                                                   : size_change(before->size, after->size));
    } else {
      out += text("{}\n  was {}\n", report.paint(Style::bold, printable(after->file)), printable(before->file));
      out += is_slight(before->size, after->size, report)
                 ? text("  size: {}, about the same\n", format_size(after->size))
                 : text("  size: {} to {} ({})\n", format_size(before->size), format_size(after->size),
                        size_change(before->size, after->size));
      for (const Topic& topic : topics) out += render_topic(topic, report);
      out += '\n';
    }
  }
  return briefly.empty() ? out : out + briefly + '\n';
}

}  // namespace wheelgate
