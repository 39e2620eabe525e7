#include "loader/systems.h"

#include <algorithm>

#include "base/text.h"

namespace wheelgate {
namespace {

std::string optional_string(const Tree& node) { return node ? node.string() : ""; }

TargetSystem read_system(const std::string& name, const Tree& entry) {
  TargetSystem system{.name = name,
                      .title = entry["title"] ? entry["title"].string() : name,
                      .libc = entry["libc"] ? entry["libc"].string() : "glibc",
                      .libc_version = entry["libc-version"].string(),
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

std::string tag_family(const Platform& platform) {
  const std::string family = platform.tag.substr(0, platform.tag.find('_'));
  return is_digit(family.back()) ? family : family + "_x_y";
}

TagFit fit_of(const Platform& platform, const TargetSystem& system) {
  if (platform.os != Os::gnu_linux) return TagFit::refused;
  if (platform.libc == Libc::unstated) return TagFit::taken;
  if ((platform.libc == Libc::musl) != (system.libc == "musl")) return TagFit::refused;
  if (is_newer(platform.floor, system.libc_version)) return TagFit::refused;
  const bool is_known =
      platform.is_conda || system.pip_tags.empty() || std::ranges::contains(system.pip_tags, tag_family(platform));
  return is_known ? TagFit::taken : TagFit::needs_newer_pip;
}

bool is_newer(std::string_view version, std::string_view than) {
  while (version.ends_with(".0")) version.remove_suffix(2);
  while (than.ends_with(".0")) than.remove_suffix(2);
  return compare_naturally(version, than) > 0;
}

}  // namespace wheelgate
