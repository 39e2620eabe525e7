#include "checks/archive/file_systems.h"

#include "analysis/metadata.h"
#include "model/platform.h"

namespace wheelgate {
namespace {

// A package for any platform claims them all, unless its classifiers or virtual dependencies name fewer.
FileSystems file_systems_of_pure(const Package& package) {
  for (const std::string& name : index_strings(package, "depends")) {
    if (name.starts_with("__linux") || name.starts_with("__glibc")) return {.others = true};
    if (name.starts_with("__unix") || name.starts_with("__osx")) return {.apple = true, .others = true};
  }
  std::vector<std::string> systems = metadata_values(package, "Classifier");
  std::erase_if(systems, [](const std::string& classifier) { return !classifier.starts_with("Operating System ::"); });
  const std::string named = join(systems, "\n");
  const bool is_all = systems.empty() || named.contains("OS Independent");
  return {is_all || named.contains("Microsoft"), is_all || named.contains("MacOS"), true};
}

}  // namespace

FileSystems file_systems_of(const Package& package) {
  FileSystems claims;
  for (const Platform& platform : parse_platforms(package.platforms)) {
    if (platform.os == Os::any) return file_systems_of_pure(package);
    (platform.os == Os::windows ? claims.windows : platform.os == Os::macos ? claims.apple : claims.others) = true;
  }
  return claims;
}

std::optional<SkipReason> unless_to_be_unpacked(const Context& context) {
  const PackageFormat format = context.package.format;
  if (format == PackageFormat::environment || format == PackageFormat::image)
    return not_applicable("installed already");
  if (format == PackageFormat::binary) return not_applicable("a single file");
  return std::nullopt;
}

void add(Sink& sink, const std::string& file, Fault fault) {
  sink.add({.text = std::move(fault.code),
            .file = file,
            .attributes = {{"hurts", fault.hurts ? "yes" : "no"}},
            .detail = std::move(fault.detail)});
}

std::vector<std::string_view> destination(const Package& package, const Member& member) {
  std::vector<std::string_view> names =
      split(package.wheel && !member.site_path.empty() ? member.site_path : member.path, '/');
  std::erase_if(names, [](std::string_view name) { return name.empty() || name == "."; });
  return names;
}

bool is_same_content(const Member& a, const Member& b) {
  return a.sha256 == b.sha256 && a.link_target == b.link_target;
}

}  // namespace wheelgate
