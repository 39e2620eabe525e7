#include "model/site_path.h"

namespace wheelgate {
namespace {

std::string_view in_wheel(std::string_view path) {
  const size_t slash = path.find('/');
  if (!path.substr(0, slash).ends_with(".data")) return path;
  const std::string_view rest = slash == std::string_view::npos ? "" : path.substr(slash + 1);
  return rest.starts_with("purelib/") || rest.starts_with("platlib/") ? rest.substr(rest.find('/') + 1) : "";
}

std::string_view in_prefix(std::string_view path) {
  constexpr std::string_view folder = "site-packages/";
  const size_t at = path.find(folder);
  return at == std::string_view::npos ? "" : path.substr(at + folder.size());
}

}  // namespace

void assign_site_paths(Package& package) {
  for (Member& member : package.members) {
    if (package.format == PackageFormat::wheel) member.site_path = in_wheel(member.path);
    if (package.format == PackageFormat::conda) member.site_path = in_prefix(member.path);
  }
}

}  // namespace wheelgate
