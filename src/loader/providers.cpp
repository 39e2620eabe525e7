#include "loader/providers.h"

#include <algorithm>

#include "analysis/bundled.h"
#include "knowledge/linux.h"
#include "model/name.h"

namespace wheelgate {

Providers::Providers(const Knowledge& knowledge, Platform platform, const Dependencies& dependencies, bool is_image)
    : knowledge_(knowledge), platform_(std::move(platform)), is_image_(is_image) {
  for (const Dependencies::value_type& dependency : dependencies) {
    if (dependency.second.package != nullptr) continue;
    if (std::vector<const NameSet*> listed = libraries_of(dependency.first); !listed.empty()) {
      declared_.emplace_back(&dependency, std::move(listed));
    } else {
      unknown_.push_back(dependency.first);
    }
  }
  std::ranges::stable_partition(declared_, [](const auto& entry) { return !entry.first->second.is_extra; });
}

// What the table lists for a package, and for those that it is known to bring.
std::vector<const NameSet*> Providers::libraries_of(const std::string& package) const {
  const auto brought = std::ranges::find(projects().brings, package, &NamedSets::value_type::first);
  std::vector<const NameSet*> listed;
  for (const NamedSets* section : {&projects().provides, &projects().bundles}) {
    for (const auto& [name, names] : *section) {
      if (name == package || (brought != projects().brings.end() && brought->second.contains(name)))
        listed.push_back(&names);
    }
  }
  return listed;
}

// Tables give a library by its file name, in lower case for a DLL.
bool Providers::holds(const NameSet& set, std::string_view name) {
  return set.contains(base_name(name)) || set.contains(lower(base_name(name)));
}

bool Providers::is_system(std::string_view name, Loader loader) const {
  const auto& system = knowledge_.get<SystemLibrariesTable>();
  if (loader == Loader::windows) {
    return system.windows.contains(lower(name)) || knowledge_.get<WindowsLibrariesTable>().dlls.contains(lower(name)) ||
           holds(system.python, name);
  }
  if (loader == Loader::dyld && system.macos.contains(name)) return true;
  if (loader == Loader::musl && system.musl.contains(name)) return true;
  if (is_image_) return false;
  if (holds(system.python, name)) return true;
  if (loader == Loader::dyld || loader == Loader::emscripten) return false;
  if (loader == Loader::bionic) {
    return std::ranges::any_of(system.android, [&](const auto& added) {
      return added.first <= platform_.floor && added.second.contains(name);
    });
  }
  if (loader == Loader::glibc && system.glibc.contains(name)) return true;
  if (is_glibc_loader(name) || is_musl_libc(name)) return true;
  return !platform_.is_conda && knowledge_.get<ManylinuxTable>().allows(
                                    loader == Loader::musl ? Libc::musl : Libc::glibc, platform_.floor, name);
}

bool Providers::is_in_system_folder(std::string_view folder, std::string_view file) const {
  const std::string path = normal_path(folder);
  if (!folder.starts_with('/')) return false;
  if (path.ends_with("usr/lib/swift")) return file.starts_with("libswift");
  if (path.contains("System/Library/")) return file.contains(".framework/");
  return (path == "/usr/lib" || path == "usr/lib") &&
         knowledge_.get<SystemLibrariesTable>().macos_fallback.contains(text("@rpath/{}", file));
}

// dyld falls back to /usr/lib for a file from before SDK 14. A conda package must not count on that.
bool Providers::is_fallback(const Binary& requester, std::string_view name) const {
  const MachODetails* details = requester.macho();
  return details != nullptr && details->sdk < DottedVersion{14} && !platform_.is_conda &&
         knowledge_.get<SystemLibrariesTable>().macos_fallback.contains(name);
}

bool Providers::is_customary(std::string_view name) const {
  if (is_image_) return false;
  return holds(knowledge_.get<SystemLibrariesTable>().customary, name) ||
         (platform_.is_conda && knowledge_.get<ManylinuxTable>().allows(Libc::glibc, {}, name));
}

const Dependencies::value_type* Providers::declared_provider(std::string_view name) const {
  for (const auto& [dependency, listed] : declared_) {
    if (std::ranges::any_of(listed, [&](const NameSet* names) { return holds(*names, name); })) return dependency;
  }
  return nullptr;
}

bool Providers::brings(const std::string& package, const std::string& other) const {
  const auto brought = std::ranges::find(projects().brings, normalize_name(package), &NamedSets::value_type::first);
  return brought != projects().brings.end() && brought->second.contains(normalize_name(other));
}

std::vector<std::string> Providers::known_providers(std::string_view name) const {
  std::vector<std::string> packages;
  for (const auto& [package, names] : projects().provides) {
    if (holds(names, name)) packages.push_back(package);
  }
  return packages;
}

}  // namespace wheelgate
