#include "facts/python_modules.h"

#include <algorithm>
#include <set>

#include "base/text.h"

namespace wheelgate {
namespace {

// Each level costs a copy of the name so far.
constexpr size_t deepest_module = 32;

bool is_identifier(std::string_view name) {
  const auto is_letter = [](char c) { return is_alnum(c) || c == '_' || (c & 0x80) != 0; };
  return !name.empty() && !is_digit(name.front()) && std::ranges::all_of(name, is_letter);
}

bool is_module_file(std::string_view path) {
  return path.ends_with(".py") || path.ends_with(".pyc") || path.ends_with(".so") || path.ends_with(".pyd") ||
         path.ends_with(".fwork");
}

std::set<std::string_view> standard_modules(const Context& context) {
  const auto names = split_words(context.table("python-modules")["standard"].string());
  return {names.begin(), names.end()};
}

}  // namespace

Modules modules_of(const Package& package) {
  Modules modules;
  const auto add = [&](const std::string& name, ModuleKind kind) { modules[name] = std::max(modules[name], kind); };
  for (const Member& member : package.members) {
    if (member.type == MemberType::directory || !is_module_file(member.site_path)) continue;
    auto parts = split(member.site_path, '/');
    const std::string_view stem = parts.back().substr(0, parts.back().find('.'));
    parts.pop_back();
    if (parts.size() > deepest_module) continue;
    std::string name;
    for (const std::string_view folder : parts) {
      name += text("{}{}", name.empty() ? "" : ".", folder);
      add(name, ModuleKind::folder);
    }
    if (stem == "__init__" && !name.empty()) add(name, ModuleKind::package);
    add(text("{}{}{}", name, name.empty() ? "" : ".", stem), ModuleKind::file);
  }
  return modules;
}

bool is_dotted_name(std::string_view name) { return std::ranges::all_of(split(name, '.'), is_identifier); }

bool is_standard_module(const Context& context, std::string_view name) {
  return context.shared<standard_modules>().contains(name);
}

}  // namespace wheelgate
