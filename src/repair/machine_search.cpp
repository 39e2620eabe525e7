#include "repair/machine_search.h"

#include "loader/matching.h"
#include "loader/search_environment.h"

namespace wheelgate {
namespace {

bool has_runpath(const Requester& file) {
  return std::ranges::any_of(file.binary->search_paths, &SearchPath::is_runpath);
}

}  // namespace

MachineSearch::MachineSearch(const Analysis& analysis, const RepairSettings& settings, const BuildMachine& machine)
    : analysis_(analysis), settings_(settings), machine_(machine) {}

// Nothing for a path that depends on the working folder, or on where the wheel's own file was built.
std::optional<std::string> MachineSearch::expand(std::string_view written, const Requester& owner) const {
  if (written.starts_with('/'))
    return after_token(written, settings_.sysroot) ? std::string(written) : settings_.sysroot + std::string(written);
  for (const std::string_view token : {"$ORIGIN", "${ORIGIN}", "@loader_path"}) {
    const std::optional<std::string_view> rest = after_token(written, token);
    if (rest && !owner.origin.empty()) return join_path(owner.origin, *rest);
  }
  return std::nullopt;
}

std::vector<std::string> MachineSearch::system_folders(Loader loader) const {
  std::vector<std::string> folders;
  if (!settings_.searches_system) return folders;
  if (loader == Loader::dyld) folders = {"/usr/local/lib"};
  if (loader == Loader::windows && !settings_.sysroot.empty()) folders = {"", "/bin", "/Library/bin", "/lib"};
  if (loader == Loader::glibc || loader == Loader::musl) {
    // A machine may have both C libraries, and then the image must show only the one that is asked about.
    Package image = machine_.configuration;
    std::erase_if(image.members,
                  [&](const Member& member) { return member.path.contains("ld-musl-") != (loader == Loader::musl); });
    const std::array<const Package*, 1> packages{&image};
    const Layout layout(Analysis(image, analysis_.knowledge), packages, false, false);
    for (const Place& place : search_environment_of(layout, packages, {}, {}).system_folders)
      folders.push_back(place.written);
  }
  for (std::string& folder : folders) folder.insert(0, settings_.sysroot);
  return folders;
}

std::vector<std::string> MachineSearch::folders_for(std::string_view name, std::span<const Requester> chain,
                                                    Loader loader) const {
  std::vector<std::string> folders;
  const auto add = [&](std::string_view written, const Requester& owner, std::string_view inner = "") {
    if (const std::optional<std::string> folder = expand(written, owner)) folders.push_back(join_path(*folder, inner));
  };
  const auto add_paths_of = [&](const Requester& owner, std::string_view inner = "") {
    for (const SearchPath& entry : owner.binary->search_paths) {
      if (entry.is_runpath == has_runpath(owner)) add(entry.path, owner, inner);
    }
  };
  const Requester& requester = chain.front();
  if (loader == Loader::windows && !requester.origin.empty()) folders.push_back(requester.origin);
  if (loader != Loader::dyld && name.contains('/')) add(folder_name(name), requester);
  const bool inherits_first = loader == Loader::glibc && !has_runpath(requester);
  for (const Requester& owner : chain) {
    if (inherits_first && !has_runpath(owner)) add_paths_of(owner);
  }
  folders.append_range(settings_.library_path);
  const std::optional<std::string_view> in_rpath = after_token(name, "@rpath");
  if (loader == Loader::musl || in_rpath) {
    for (const Requester& owner : chain) add_paths_of(owner, folder_name(in_rpath.value_or("")));
  } else if (loader == Loader::dyld) {
    add(folder_name(name), requester);
  } else if (!inherits_first) {
    add_paths_of(requester);
  }
  folders.append_range(settings_.fallback_path);
  folders.append_range(system_folders(loader));
  return folders;
}

SearchResult MachineSearch::find(std::string_view name, std::span<const Requester> chain, Loader loader) const {
  SearchResult result;
  const Libc libc = loader == Loader::glibc ? Libc::glibc : Libc::unstated;
  for (const std::string& folder : folders_for(name, chain, loader)) {
    if (std::ranges::contains(result.searched, folder)) continue;
    result.searched.push_back(folder);
    const MachineFile* file = machine_.find(folder, base_name(name), loader == Loader::windows);
    if (file == nullptr) continue;
    for (const Binary& slice : file->member.binaries) {
      if (slice.kind != BinaryKind::library || !can_load_beside(slice, *chain.front().binary, libc)) continue;
      // dyld follows a link before it takes the folder.
      return {file, &slice, loader == Loader::dyld ? std::string(folder_name(file->path)) : folder};
    }
  }
  return result;
}

}  // namespace wheelgate
