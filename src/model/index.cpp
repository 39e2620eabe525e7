#include "model/index.h"

#include "base/text.h"
#include "model/dotted_version.h"
#include "model/name.h"

namespace wheelgate {
namespace {

// As pip reads the name of an sdist, which in old ones may have a hyphen in its version too.
std::optional<Version> version_of_sdist(std::string_view file, const std::string& project) {
  for (const std::string_view suffix : {".tar.gz", ".zip", ".tar.bz2", ".tgz", ".tar.xz", ".tar", ".tbz", ".txz"}) {
    if (!file.ends_with(suffix)) continue;
    file.remove_suffix(suffix.size());
    for (size_t at = file.find('-'); at < 2 * project.size(); at = file.find('-', at + 1)) {
      if (normalize_name(file.substr(0, at)) == project) return parse_version(file.substr(at + 1));
    }
    break;
  }
  return std::nullopt;
}

// PEP 643: from metadata 2.2, a field of an sdist holds for its wheels unless it is marked as dynamic.
bool has_static_requirements(const Headers& metadata) {
  const auto is_about_them = [](const std::string& field) { return lower(trim(field)) == "requires-dist"; };
  return DottedVersion(trim(metadata.first("Metadata-Version").value_or(""))) >= DottedVersion{2, 2} &&
         std::ranges::none_of(metadata.all("Dynamic"), is_about_them);
}

}  // namespace

bool identify_file(IndexFile& file, const std::string& project) {
  if (file.file.contains('/')) return false;
  file.wheel = parse_wheel_name(file.file);
  if (file.wheel && normalize_name(file.wheel->name) != project) return false;
  const std::optional<Version> version =
      file.wheel ? parse_version(file.wheel->version) : version_of_sdist(file.file, project);
  if (version) file.version = *version;
  return version.has_value();
}

bool admits(const MatchSpec& spec, const IndexFile& file) {
  return file.conda && spec.admits(file.conda->version) && spec.admits_build(file.conda->build) &&
         spec.admits_build_number(file.conda->build_number) && spec.admits_flags(file.conda->flags);
}

Needs needs_of(const Headers& metadata) {
  return {.requirements = metadata.all("Requires-Dist"),
          .python = std::string(trim(metadata.first("Requires-Python").value_or(""))),
          .classifiers = metadata.all("Classifier"),
          .name = std::string(trim(metadata.first("Name").value_or(""))),
          .version = std::string(trim(metadata.first("Version").value_or(""))),
          .is_complete = !metadata.file.ends_with("PKG-INFO") || has_static_requirements(metadata)};
}

Needs needs_of(const Tree& record) {
  return {.requirements = record["depends"].strings(), .constraints = record["constrains"].strings()};
}

std::optional<Needs> needs_of(const Package& package) {
  if (package.metadata) return needs_of(*package.metadata);
  if (!package.conda || !package.conda->index) return std::nullopt;
  try {
    return needs_of(package.conda->index);
  } catch (const Error&) {
    return std::nullopt;  // the rules about metadata say what is wrong with it
  }
}

}  // namespace wheelgate
