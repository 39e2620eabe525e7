#include "analysis/distributions.h"

#include <algorithm>

#include "base/pattern.h"
#include "model/module_file.h"
#include "model/platform.h"

namespace wheelgate {
namespace {

std::unordered_map<std::string_view, const Distribution*> find_owners(const Analysis& analysis) {
  std::unordered_map<std::string_view, const Distribution*> owners;
  for (const Distribution& distribution : analysis.package.distributions) {
    const auto add = [&](std::string_view path) {
      const Distribution*& owner = owners[path];
      if (owner == nullptr || (distribution.is_conda && !owner->is_conda)) owner = &distribution;
    };
    add(distribution.record);
    for (const Distribution::File& file : distribution.files) add(file.path);
  }
  return owners;
}

// What the extension modules and the folder of one site-packages show.
struct Site {
  DottedVersion python;
  std::map<std::pair<BinaryFormat, Machine>, int> modules;
  bool is_pypy = false;
};

std::map<std::string_view, Site> find_sites(const Analysis& analysis) {
  std::map<std::string_view, Site> sites;
  for (const Member& member : analysis.package.members) {
    if (member.site_path.empty()) continue;
    const std::string_view root = std::string_view(member.path).substr(0, member.path.size() - member.site_path.size());
    const auto [site, is_new] = sites.try_emplace(root, Site{.is_pypy = root.contains("pypy")});
    if (site->second.python.empty() && (is_new || !member.binaries.empty())) site->second.python = python_of(member);
    if (!member.binaries.empty() && has_module_suffix(member.path))
      ++site->second.modules[{member.binaries[0].format(), member.binaries[0].machine}];
  }
  return sites;
}

}  // namespace

const Distribution* owner_of(const Analysis& analysis, std::string_view path) {
  const auto& owners = analysis.shared<find_owners>();
  const auto found = owners.find(path);
  return found == owners.end() ? nullptr : found->second;
}

Environment marker_environment(const Analysis& analysis, const Distribution& distribution) {
  const Site& site = analysis.shared<find_sites>().at(distribution.root);
  Platform platform{.os = analysis.package.format == PackageFormat::image ? Os::gnu_linux : Os::other};
  if (distribution.root.ends_with("Lib/site-packages/")) platform.os = Os::windows;
  if (!site.modules.empty()) {
    const auto [format, machine] =
        std::ranges::max_element(site.modules, {}, [](const auto& kind) { return kind.second; })->first;
    platform.os = format == BinaryFormat::elf ? Os::gnu_linux : format == BinaryFormat::pe ? Os::windows : Os::macos;
    platform.machines = {machine};
  }
  return marker_environment(
      platform, site.python.empty() ? "" : text("{}{}{}", site.is_pypy ? "pp" : "cp", site.python[0], site.python[1]));
}

// On Windows, only the extension modules tell.
DottedVersion python_of(const Member& member) {
  static const Pattern in_folder(R"(re:(?:^|/)(?:python|pypy)(\d)\.(\d\d?)t?/[a-z]+-packages/)");
  static const Pattern in_suffix(R"(re:\.cp(?:ython-)?(3)(\d\d?)[a-z]?-[^/]*\.(?:so|pyd)$)");
  auto found = in_folder.captures(member.path);
  if (found.empty() && !member.binaries.empty()) found = in_suffix.captures(member.path);
  return found.empty() ? DottedVersion() : DottedVersion(join(found[0], "."));
}

}  // namespace wheelgate
