#include "model/site_path.h"

#include "base/pattern.h"

namespace wheelgate {
namespace {

std::string_view in_wheel(std::string_view path) {
  const size_t slash = path.find('/');
  if (!path.substr(0, slash).ends_with(".data")) return path;
  const std::string_view rest = slash == std::string_view::npos ? "" : path.substr(slash + 1);
  return rest.starts_with("purelib/") || rest.starts_with("platlib/") ? rest.substr(rest.find('/') + 1) : "";
}

// The site-packages folder of a Python, or the one at the top of a noarch package.
std::string_view in_prefix(std::string_view path) {
  static const Pattern site(
      R"(re:^(?:(?:.*?/)?(?:[Ll]ib|lib(?:64)?/(?:python|pypy)[0-9.]*t?)/)?(?:site|dist)-packages/)");
  constexpr std::string_view folder_end = "-packages/";
  for (size_t at = path.find(folder_end); at != std::string_view::npos; at = path.find(folder_end, at + 1)) {
    if (site.matches(path.substr(0, at + folder_end.size()))) return path.substr(at + folder_end.size());
  }
  return "";
}

}  // namespace

void assign_site_paths(Package& package) {
  const bool is_installed = package.format == PackageFormat::environment || package.format == PackageFormat::image;
  for (Member& member : package.members) {
    const bool is_conda_payload = package.format == PackageFormat::conda && !member.path.starts_with("info/");
    if (package.format == PackageFormat::wheel) member.site_path = in_wheel(member.path);
    if (is_installed || is_conda_payload) member.site_path = in_prefix(member.path);
  }
}

}  // namespace wheelgate
