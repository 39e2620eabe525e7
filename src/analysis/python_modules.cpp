#include "analysis/python_modules.h"

#include <algorithm>

#include "base/text.h"

namespace wheelgate {
namespace {

bool is_identifier(std::string_view name) {
  const auto is_letter = [](char c) { return is_alnum(c) || c == '_' || (c & 0x80) != 0; };
  return !name.empty() && !is_digit(name.front()) && std::ranges::all_of(name, is_letter);
}

}  // namespace

// A .fwork file stands for an extension module on iOS.
bool is_compiled_module(std::string_view path) {
  return path.ends_with(".pyc") || path.ends_with(".so") || path.ends_with(".pyd") || path.ends_with(".fwork");
}

bool has_modules(const Package& package) {
  return std::ranges::any_of(package.members, [](const Member& member) {
    return member.type != MemberType::directory &&
           (member.site_path.ends_with(".py") || is_compiled_module(member.site_path));
  });
}

bool is_dotted_name(std::string_view name) { return std::ranges::all_of(split(name, '.'), is_identifier); }

}  // namespace wheelgate
