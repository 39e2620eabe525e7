#include "loader/systems.h"

#include <algorithm>

namespace wheelgate {
namespace {

std::string optional_string(const Tree& node) { return node ? node.string() : ""; }

TargetSystem read_system(const std::string& name, const Tree& entry) {
  TargetSystem system{.name = name,
                      .title = entry["title"] ? entry["title"].string() : name,
                      .libc = entry["libc"] ? entry["libc"].string() : "glibc",
                      .libc_version = entry["libc-version"].string(),
                      .library_folders = entry["library-folders"].strings(),
                      .platlib = entry["platlib"] ? entry["platlib"].string() : "lib",
                      .python = optional_string(entry["python"]),
                      .pip = optional_string(entry["pip"]),
                      .pip_tags = entry["pip-tags"].strings()};
  for (const auto& [family, version] : entry["versions"].entries()) system.newest_versions[family] = version.string();
  return system;
}

}  // namespace

std::vector<TargetSystem> known_systems(const Tree& table) {
  std::vector<TargetSystem> systems;
  for (const auto& [name, entry] : table.entries()) systems.push_back(read_system(name, entry));
  return systems;
}

std::vector<TargetSystem> target_systems(const Tree& table, std::span<const std::string> targets) {
  std::vector<TargetSystem> systems;
  for (const auto& [name, entry] : table.entries()) {
    if (std::ranges::contains(targets, name)) systems.push_back(read_system(name, entry));
  }
  return systems;
}

}  // namespace wheelgate
