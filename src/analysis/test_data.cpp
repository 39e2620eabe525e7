#include "analysis/test_data.h"

#include "analysis/uses.h"
#include "base/text.h"

namespace wheelgate {
namespace {

std::string letters_and_digits(std::string_view name) {
  std::string kept = lower(name);
  std::erase_if(kept, [](char c) { return !is_alnum(c); });
  return kept;
}

std::string_view after_first_part(std::string_view path) { return path.substr(path.find('/') + 1); }

}  // namespace

bool is_own_name(const Package& package, std::string_view name) {
  const std::string own = letters_and_digits(package.name);
  const std::string other = letters_and_digits(name);
  return !other.empty() && (own == other || own == "python" + other || own == "py" + other || own == other + "python");
}

bool TestData::is_named(const Package& package, const Member& member) const {
  std::string_view path = member.site_path.empty() ? member.path : member.site_path;
  if (!is_named(path)) return false;
  if (package.format == PackageFormat::sdist) path = after_first_part(path);
  if (path.starts_with("src/")) path = after_first_part(path);
  // A user may well be called "test".
  if (path.starts_with("home/")) path = after_first_part(after_first_part(path));
  if (is_own_name(package, path.substr(0, path.find('/')))) path = after_first_part(path);
  return is_named(path);
}

bool TestData::holds(const Package& package, const Member& member) const {
  auto found = unused_.find(&package);
  if (found == unused_.end()) {
    if (!is_named(package, member)) return false;
    std::unordered_set<const Member*> named;
    for (const Member& other : package.members) {
      if (is_named(package, other)) named.insert(&other);
    }
    found = unused_.emplace(&package, unused_among(package, std::move(named))).first;
  }
  return found->second.contains(&member);
}

}  // namespace wheelgate
