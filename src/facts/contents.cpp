#include "facts/contents.h"

#include <algorithm>

#include "base/text.h"

namespace wheelgate {
namespace {

std::string_view first_part(std::string_view path) { return path.substr(0, path.find('/')); }

std::string_view after_first_part(std::string_view path) {
  const size_t slash = path.find('/');
  return slash == std::string_view::npos ? "" : path.substr(slash + 1);
}

std::string letters_and_digits(std::string_view name) {
  std::string kept = lower(name);
  std::erase_if(kept, [](char c) { return !is_alnum(c); });
  return kept;
}

std::vector<Pattern> sample_paths(const Context& context) {
  return patterns_of(context.table("contents")["sample-paths"], GlobMode::path);
}

}  // namespace

std::vector<Pattern> patterns_of(const Tree& list, GlobMode mode) {
  std::vector<Pattern> patterns;
  for (const std::string& source : list.strings()) patterns.emplace_back(source, mode);
  return patterns;
}

uint64_t size_setting(const Tree& setting) {
  const std::optional<uint64_t> size = parse_size(setting.scalar());
  if (!size) fail(ErrorKind::usage, "{}: '{}' is not a size, such as \"500 MiB\"", setting.origin, setting.scalar());
  return *size;
}

std::optional<Excuse> unless_format(const Context& context, std::initializer_list<PackageFormat> formats) {
  if (std::ranges::contains(formats, context.package.format)) return std::nullopt;
  return not_applicable(text("not for the format {}", to_string(context.package.format)));
}

std::optional<Excuse> unless_one_project(const Context& context) {
  using enum PackageFormat;
  return unless_format(context, {wheel, conda, sdist, archive, tree});
}

bool is_package_metadata(const Package& package, const Member& member) {
  const std::string_view top = first_part(member.path);
  if (package.format == PackageFormat::wheel) return top.ends_with(".dist-info");
  if (package.format == PackageFormat::conda && top == "info") return true;
  if (package.format == PackageFormat::sdist) {
    return base_name(member.path) == "PKG-INFO" || folder_name(member.path).ends_with(".egg-info");
  }
  const std::string_view installed = first_part(member.site_path);
  return installed.ends_with(".dist-info") || installed.ends_with(".egg-info");
}

bool is_own_name(const Package& package, std::string_view name) {
  const std::string own = letters_and_digits(package.name);
  const std::string other = letters_and_digits(name);
  return !other.empty() && (own == other || own == "python" + other || own == "py" + other || own == other + "python");
}

bool is_sample(const Context& context, const Member& member) {
  std::string_view path = member.site_path.empty() ? member.path : member.site_path;
  if (context.package.format == PackageFormat::sdist) path = after_first_part(path);
  if (path.starts_with("src/")) path = after_first_part(path);
  if (path.contains('/') && is_own_name(context.package, first_part(path))) path = after_first_part(path);
  return find_match(context.shared<sample_paths>(), path) != nullptr;
}

bool is_command(const Package& package, const Member& member) {
  const std::string_view folder = folder_name(member.path);
  if (package.format != PackageFormat::wheel) return folder == "bin" || folder == "sbin" || folder == "python-scripts";
  const std::string_view scheme = after_first_part(folder);
  return first_part(folder).ends_with(".data") && (scheme == "scripts" || scheme == "data/bin");
}

}  // namespace wheelgate
