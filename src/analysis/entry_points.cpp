#include "analysis/entry_points.h"

#include <algorithm>
#include <set>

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
  size_t command_indent = SIZE_MAX;
  const std::string content = replace_all(*member.text, "\r", "\n");
  for (const std::string_view whole : split_lines(content)) {
    const std::string_view line = trim(whole);
    if (line.empty() || line.starts_with('#')) continue;
    if (line.starts_with('[') && line.ends_with(']')) {
      group = trim(line.substr(1, line.size() - 2));
      command_indent = SIZE_MAX;
      continue;
    }
    size.add(member.path.size() + (group ? group->size() : 0) + line.size());
    EntryPoint& entry = entries.emplace_back(parse_line(member.path, group, line));
    const size_t indent = whole.find(line);
    entry.continues_command = indent > command_indent;
    if (entry.is_command() && !entry.continues_command) command_indent = indent;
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

bool is_script_name(std::string_view name) {
  return std::ranges::all_of(
      name, [](char c) { return is_alnum(c) || c == '_' || c == '.' || c == '-' || static_cast<uint8_t>(c) > 127; });
}

}  // namespace

std::string strict_entry_points_fault(std::string_view content) {
  if (!is_utf8(content) || content.starts_with("\xEF\xBB\xBF")) return "is not UTF-8 without a byte order mark";
  std::set<std::string_view> groups;
  std::set<std::string_view> names;
  std::string_view group;
  size_t entry_indent = SIZE_MAX;  // deeper lines continue the entry
  for (const std::string_view whole : split_lines(content)) {
    const std::string_view line = trim(whole);
    const size_t indent = whole.find(line);
    if (line.empty() || line.starts_with('#') || line.starts_with(';') || indent > entry_indent) continue;
    if (const size_t end = line.rfind(']'); line.starts_with('[') && end != std::string_view::npos && end > 1) {
      group = line.substr(1, end - 1);
      if (!groups.insert(group).second) return text("has the group {} twice", group);
      names.clear();
      entry_indent = SIZE_MAX;
      continue;
    }
    const std::string_view name = trim(line.substr(0, line.find('=')));
    if (group.empty() || name.empty() || !line.contains('=')) return text("'{}' is not an entry of a group", line);
    if (!names.insert(name).second) return text("has {} twice in {}", name, group);
    if ((group == "console_scripts" || group == "gui_scripts") && !is_script_name(name))
      return text("the command '{}' may hold only letters, digits, '_', '.' and '-'", name);
    entry_indent = indent;
  }
  return "";
}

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
