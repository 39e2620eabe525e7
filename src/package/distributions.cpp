// What pip, uv and conda note about each project that they install.

#include <set>

#include "base/json.h"
#include "base/text.h"
#include "package/formats.h"
#include "package/headers.h"

namespace wheelgate {
namespace {

Distribution from_dist_info(const Package& package, const Member& metadata, std::string root) {
  const Headers headers = parse_headers(metadata.text.value_or(""), metadata.path);
  Distribution distribution{
      .name = headers.first("Name").value_or(""),
      .version = headers.first("Version").value_or(""),
      .record = metadata.path,
      .root = std::move(root),
      .license = headers.first("License-Expression").value_or(headers.first("License").value_or("")),
      .requirements = headers.all("Requires-Dist")};
  const Member* record = package.find(text("{}/RECORD", folder_name(metadata.path)));
  if (record == nullptr || !record->text) return distribution;
  for (std::vector<std::string>& row : record_rows(*record->text)) {
    std::string path = normal_path(distribution.root + replace_all(row[0], "\\", "/"));
    // `pip install --target` notes the paths in a temporary prefix, and then moves its folders beside the modules.
    if (row[0].starts_with("../../") && package.find(path) == nullptr) {
      std::string moved = distribution.root + row[0].substr(6);
      if (package.find(moved) != nullptr) path = std::move(moved);
    }
    // Commands lie outside an input that is only a site-packages folder.
    if (!path.starts_with("..") && !row[0].starts_with('/'))
      distribution.files.push_back({std::move(path), row.size() > 1 ? std::move(row[1]) : ""});
  }
  return distribution;
}

// Only the name of the folder or file is read: NAME-VERSION-py3.12.egg-info.
Distribution from_egg_info(std::string_view name, const std::string& root) {
  const std::vector<std::string_view> parts = split(name.substr(0, name.rfind('.')), '-');
  return {.name = std::string(parts[0]),
          .version = std::string(parts.size() > 1 ? parts[1] : ""),
          .record = root + std::string(name),
          .root = root};
}

Distribution from_conda_meta(const Member& member) {
  const std::string_view prefix = folder_name(folder_name(member.path));
  Distribution distribution{.record = member.path, .root = prefix.empty() ? "" : text("{}/", prefix), .is_conda = true};
  const Tree record = parse_json(member.text.value_or(""));
  distribution.name = record["name"].string();
  distribution.version = record["version"].string();
  if (record["license"].is(Tree::Kind::string)) distribution.license = record["license"].string();
  distribution.requirements = record["depends"].strings();
  distribution.constraints = record["constrains"].strings();
  std::map<std::string_view, std::string_view> digests;
  for (const Tree& entry : record["paths_data"]["paths"].items()) {
    if (entry["sha256"].is(Tree::Kind::string)) digests[entry["_path"].string()] = entry["sha256"].string();
  }
  for (const std::string& path : record["files"].strings())
    distribution.files.push_back({distribution.root + replace_all(path, "\\", "/"), std::string(digests[path])});
  return distribution;
}

}  // namespace

void describe_distributions(Package& package) {
  std::set<std::string> eggs;
  for (Member& member : package.members) {
    const std::string root = member.path.substr(0, member.path.size() - member.site_path.size());
    const std::string_view top = std::string_view(member.site_path).substr(0, member.site_path.find('/'));
    try {
      if (top.ends_with(".dist-info") && member.site_path == text("{}/METADATA", top) && member.text) {
        package.distributions.push_back(from_dist_info(package, member, root));
      } else if (top.ends_with(".dist-info") && member.site_path == text("{}/RECORD", top) &&
                 package.find(text("{}{}/METADATA", root, top)) == nullptr) {
        malformed("{} has no METADATA, so what it requires is not known", top);
      } else if (top.ends_with(".egg-info") && eggs.insert(root + std::string(top)).second) {
        package.distributions.push_back(from_egg_info(top, root));
      } else if (base_name(folder_name(member.path)) == "conda-meta" && member.path.ends_with(".json") && member.text) {
        package.distributions.push_back(from_conda_meta(member));
      }
    } catch (const Error& error) {
      member.problem = {Problem::Stage::archive, ErrorKind::unsupported, error.what()};
    }
  }
}

}  // namespace wheelgate
