#include "analysis/entry_points.h"

#include <algorithm>

#include "analysis/python_modules.h"
#include "base/limits.h"
#include "base/text.h"
#include "model/name.h"

namespace wheelgate {
namespace {

EntryPoint parse_line(std::string file, std::optional<std::string> group, std::string_view line) {
  EntryPoint entry{.file = std::move(file), .group = std::move(group), .line = std::string(line)};
  const size_t equals = line.find('=');
  if (equals == std::string_view::npos) return entry;
  const std::string_view target = trim(line.substr(equals + 1));
  entry.name = trim(line.substr(0, equals));
  entry.target = target;
  const auto parts = split(target.substr(0, target.ends_with(']') ? target.find('[') : std::string_view::npos), ':');
  if (parts.size() <= 2 &&
      std::ranges::all_of(parts, [](std::string_view part) { return is_dotted_name(trim(part)); })) {
    entry.module = trim(parts.front());
    entry.attribute = parts.size() == 2 ? trim(parts.back()) : "";
  }
  return entry;
}

void add_file(const Member& member, std::vector<EntryPoint>& entries) {
  enforce(Limit::header_size, member.size, "the size of " + member.path);
  enforce(Limit::fields, std::ranges::count(*member.text, '\n'), "the number of lines in " + member.path);
  ParsedSize size{"the entry points"};
  std::optional<std::string> group;
  for (std::string_view line : split_lines(*member.text)) {
    line = trim(line);
    if (line.empty() || line.starts_with('#')) continue;
    if (line.starts_with('[') && line.ends_with(']')) {
      group = line.substr(1, line.size() - 2);
    } else {
      size.add(member.path.size() + (group ? group->size() : 0) + line.size());
      entries.push_back(parse_line(member.path, group, line));
    }
  }
}

// By PEP 829 each line is module:callable, which Python calls when it starts.
void add_start_file(const Member& member, std::vector<EntryPoint>& entries) {
  enforce(Limit::header_size, member.size, "the size of " + member.path);
  ParsedSize size{"the entry points"};
  for (std::string_view line : split_lines(*member.text)) {
    line = trim(line);
    if (line.empty() || line.starts_with('#')) continue;
    size.add(member.path.size() + 3 * line.size());
    EntryPoint& entry = entries.emplace_back(parse_line(member.path, "start-up", text("{0}={0}", line)));
    if (entry.attribute.empty()) entry.module.clear();
  }
}

}  // namespace

bool declares_entry_points(const Package& package, const Member& member) {
  if (base_name(member.path) != "entry_points.txt") return false;
  if (package.wheel) return folder_name(member.path) == package.wheel->dist_info;
  const std::string_view folder = base_name(folder_name(member.path));
  return package.format == PackageFormat::sdist && normalize_name(folder) == normalize_name(package.name + ".egg-info");
}

std::vector<EntryPoint> entry_points_of(const Package& package) {
  std::vector<EntryPoint> entries;
  if (package.conda) {
    try {
      for (const std::string& line : package.conda->link["noarch"]["entry_points"].strings())
        entries.push_back(
            parse_line("info/link.json", "console_scripts", replace_all(replace_all(line, "\"", ""), "'", "")));
    } catch (const Error&) {
      return {};
    }
  }
  for (const Member& member : package.members) {
    if (declares_entry_points(package, member) && member.text && is_utf8(*member.text)) add_file(member, entries);
    if (member.text && member.site_path.ends_with(".start") && !member.site_path.contains('/'))
      add_start_file(member, entries);
  }
  return entries;
}

}  // namespace wheelgate
