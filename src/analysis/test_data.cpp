#include "analysis/test_data.h"

#include "analysis/uses.h"
#include "knowledge/contents.h"

namespace wheelgate {
namespace {

std::string letters_and_digits(std::string_view name) {
  std::string kept = lower(name);
  std::erase_if(kept, [](char c) { return !is_alnum(c); });
  return kept;
}

std::string_view after_first_part(std::string_view path) { return path.substr(path.find('/') + 1); }

// The folder that holds all of a wheel's Python code, which is then the project's own whatever its name.
std::string_view sole_package(const Analysis& analysis) {
  std::string_view top;
  for (const Member& member : analysis.package.members) {
    if (!member.python || member.site_path.empty()) continue;
    const std::string_view first = std::string_view(member.site_path).substr(0, member.site_path.find('/'));
    if (!top.empty() && top != first) return "";
    top = first;
  }
  return analysis.package.wheel ? top : "";
}

std::unordered_set<const Member*> find_test_data(const Analysis& analysis) {
  std::unordered_set<const Member*> named;
  for (const Member& member : analysis.package.members) {
    if (is_named_as_test(analysis, member)) named.insert(&member);
  }
  return unused_among(analysis.package, std::move(named));
}

}  // namespace

bool is_test_data(const Analysis& analysis, const Member& member) {
  return is_named_as_test(analysis, member) && analysis.shared<find_test_data>().contains(&member);
}

bool is_named_as_test(const Analysis& analysis, std::string_view path) {
  return find_match(analysis.table<ContentsTable>().sample_paths, path) != nullptr;
}

bool is_own_name(const Package& package, std::string_view name) {
  const std::string own = letters_and_digits(package.name);
  const std::string other = letters_and_digits(name);
  return !other.empty() && (own == other || own == "python" + other || own == "py" + other || own == other + "python");
}

bool is_named_as_test(const Analysis& analysis, const Member& member) {
  const Package& package = analysis.package;
  std::string_view path = member.site_path.empty() ? member.path : member.site_path;
  if (!is_named_as_test(analysis, path)) return false;
  if (package.format == PackageFormat::sdist) path = after_first_part(path);
  if (path.starts_with("src/")) path = after_first_part(path);
  // A user, or an application in an image, may well be called "test" or "ab-test".
  if (path.starts_with("home/") || path.starts_with("srv/") || path.starts_with("opt/"))
    path = after_first_part(after_first_part(path));
  const std::string_view top = path.substr(0, path.find('/'));
  if (is_own_name(package, top) || (top != "tests" && top == analysis.shared<sole_package>()))
    path = after_first_part(path);
  return is_named_as_test(analysis, path);
}

}  // namespace wheelgate
