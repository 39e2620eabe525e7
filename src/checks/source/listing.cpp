#include "checks/source/listing.h"

#include "base/effort.h"
#include "knowledge/contents.h"
#include "knowledge/sources.h"

namespace wheelgate {

std::string_view stem_of(std::string_view path) { return base_name(path).substr(0, base_name(path).find('.')); }

bool has_prefix(const Paths& paths, std::string_view prefix) {
  spend(100 + prefix.size());
  const auto next = paths.lower_bound(prefix);
  return next != paths.end() && next->starts_with(prefix);
}

Paths files_of(const ReleasePackage& package) {
  static const Pattern library(R"(re:^[^/]*\.data/(?:pure|plat)lib/(.*))");
  Paths files;
  for (const Value& member : package.values("path")) {
    spend(500 + member.text.size());
    if (member.attribute("type") == "directory") continue;
    const bool is_moved = package.identity.format == PackageFormat::wheel && library.matches(member.text);
    files.insert(is_moved ? library.captures(member.text).front().front() : member.text);
  }
  return files;
}

bool is_dispensable(const ReleaseContext& release, std::string_view path) {
  return find_match(release.table<ContentsTable>().sample_paths, path) != nullptr ||
         find_match(release.table<SourcesTable>().not_installed, path) != nullptr;
}

bool is_payload(const ReleaseContext& release, std::string_view path) {
  return (path.ends_with(".py") || find_match(release.table<SourcesTable>().data, path) != nullptr) &&
         !is_dispensable(release, path);
}

std::string_view absent_folder(std::string_view path, const Paths& others) {
  for (size_t slash = path.find('/'); slash != std::string_view::npos; slash = path.find('/', slash + 1)) {
    if (!has_prefix(others, path.substr(0, slash + 1))) return path.substr(0, slash + 1);
  }
  return "";
}

}  // namespace wheelgate
