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

TestData read_test_data(const Context& context) { return TestData(context.table("contents")); }

}  // namespace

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

const TestData& test_data(const Context& context) { return context.shared<read_test_data>(); }

bool is_test_data(const Context& context, const Member& member) {
  return test_data(context).holds(context.package, member);
}

bool is_command(const Package& package, const Member& member) {
  const std::string_view folder = folder_name(member.path);
  if (package.format != PackageFormat::wheel) return folder == "bin" || folder == "sbin" || folder == "python-scripts";
  const std::string_view scheme = after_first_part(folder);
  return first_part(folder).ends_with(".data") && (scheme == "scripts" || scheme == "data/bin");
}

}  // namespace wheelgate
