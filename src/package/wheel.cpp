// A wheel is a zip that is unpacked into site-packages. NAME-VERSION.dist-info holds its metadata, and each folder of
// NAME-VERSION.data goes to the install location of that name. An sdist has one top folder, with PKG-INFO in it.

#include <algorithm>
#include <set>

#include "base/limits.h"
#include "base/text.h"
#include "model/name.h"
#include "model/site_path.h"
#include "model/tag.h"
#include "package/formats.h"
#include "package/headers.h"

namespace wheelgate {
namespace {

std::string_view top_folder(std::string_view path) { return path.substr(0, path.find('/')); }

std::optional<Headers> headers_at(const Package& package, const std::string& path) {
  const Member* member = package.find(path);
  if (member == nullptr || !member->text) return std::nullopt;
  return parse_headers(*member->text, path);
}

WheelDetails find_dist_info(const Package& package) {
  WheelDetails details;
  // pip goes by the names alone, so a file or an empty folder counts too.
  std::set<std::string_view> tops;
  for (const Member& member : package.members) {
    if (const std::string_view top = top_folder(member.path); top.ends_with(".dist-info")) tops.insert(top);
  }
  details.dist_infos = {tops.begin(), tops.end()};
  if (details.dist_infos.empty()) return details;
  const std::string stem = normalize_name(package.name + '-' + package.version + ".dist-info");
  const auto named = std::ranges::find(details.dist_infos, stem, normalize_name);
  details.dist_info = named != details.dist_infos.end() ? *named : details.dist_infos.front();
  details.wheel = headers_at(package, details.dist_info + "/WHEEL");
  return details;
}

void take_tags_from_wheel_file(Package& package) {
  const std::array lists = {&package.pythons, &package.abis, &package.platforms};
  size_t count = 0;
  for (const std::string& line : package.wheel->wheel->all("Tag")) {
    if (std::ranges::count(line, '-') != 2) continue;
    const std::vector<std::string_view> parts = split(trim(line), '-');
    for (size_t i = 0; i < lists.size(); ++i) {
      for (const std::string_view tag : split(parts[i], '.')) {
        enforce(Limit::terms, ++count, "the number of tags in WHEEL");
        if (!std::ranges::contains(*lists[i], lower(tag))) lists[i]->push_back(lower(tag));
      }
    }
  }
}

void take_name_from_metadata(Package& package) {
  if (!package.metadata) return;
  if (package.name.empty()) package.name = trim(package.metadata->first("Name").value_or(""));
  if (package.version.empty()) package.version = trim(package.metadata->first("Version").value_or(""));
}

}  // namespace

void describe_wheel(Package& package) {
  package.format = PackageFormat::wheel;
  const std::optional<WheelName> name = package.is_unpacked ? std::nullopt : parse_wheel_name(package.file);
  if (name) {
    package.name = name->name;
    package.version = name->version;
    package.pythons = name->pythons;
    package.abis = name->abis;
    package.platforms = name->platforms;
  }
  package.wheel = find_dist_info(package);
  package.metadata = headers_at(package, package.wheel->dist_info + "/METADATA");
  take_name_from_metadata(package);
  if (!name && package.wheel->wheel) take_tags_from_wheel_file(package);
  assign_site_paths(package);
}

void describe_if_sdist(Package& package) {
  // Beside the top folder, macOS's tar leaves a file with its attributes.
  const auto is_own = [](const Member& member) { return !member.path.starts_with("._"); };
  const auto first = std::ranges::find_if(package.members, is_own);
  if (first == package.members.end()) return;
  const std::optional<SdistName> name = parse_sdist_name(package.file);
  std::string top(top_folder(first->path));
  const bool has_one_top = std::ranges::all_of(
      package.members, [&](const Member& member) { return !is_own(member) || top_folder(member.path) == top; });
  if (!has_one_top && !name) return;
  if (!has_one_top) top = name->name + '-' + name->version;
  package.metadata = headers_at(package, top + "/PKG-INFO");
  if (!package.metadata) return;
  package.format = PackageFormat::sdist;
  if (name) {
    package.name = name->name;
    package.version = name->version;
  }
  take_name_from_metadata(package);
}

}  // namespace wheelgate
