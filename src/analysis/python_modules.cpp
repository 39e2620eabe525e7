#include "analysis/python_modules.h"

#include <algorithm>

#include "base/effort.h"
#include "knowledge/python.h"
#include "model/module_file.h"

namespace wheelgate {
namespace {

bool is_identifier(std::string_view name) {
  const auto is_letter = [](char c) { return is_alnum(c) || c == '_' || (c & 0x80) != 0; };
  return !name.empty() && !is_digit(name.front()) && std::ranges::all_of(name, is_letter);
}

bool is_module_file(const Member& member) {
  const std::string& path = member.site_path;
  return member.type != MemberType::directory &&
         (path.ends_with(".py") || path.ends_with(".pyc") || parse_module_file(path) || path.ends_with(".fwork"));
}

}  // namespace

Modules modules_of(const Package& package) {
  Modules modules;
  const auto add = [&](std::string name, ModuleKind kind) {
    ModuleKind& known = modules[std::move(name)];
    known = std::max(known, kind);
  };
  for (const Member& member : package.members) {
    if (!is_module_file(member)) continue;
    const std::string_view file = base_name(member.site_path);
    const std::string_view stem = file.substr(0, file.find('.'));
    const std::string folder = replace_all(folder_name(member.site_path), "/", ".");
    // From the innermost folder outwards, as far as they are new. Each holds a copy of the names above it.
    for (std::string_view path = folder_name(member.site_path); !path.empty(); path = folder_name(path)) {
      if (!modules.try_emplace(folder.substr(0, path.size()), ModuleKind::folder).second) break;
      spend_on_bytes(80 + path.size());
    }
    if (stem == "__init__" && !folder.empty()) add(folder, ModuleKind::package);
    add(text("{}{}{}", folder, folder.empty() ? "" : ".", stem), ModuleKind::file);
  }
  return modules;
}

bool has_modules(const Package& package) { return std::ranges::any_of(package.members, is_module_file); }

bool is_dotted_name(std::string_view name) { return std::ranges::all_of(split(name, '.'), is_identifier); }

bool is_standard_module(const Analysis& analysis, std::string_view name) {
  return analysis.table<PythonModulesTable>().standard.contains(name);
}

}  // namespace wheelgate
