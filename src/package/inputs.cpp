// Tells apart the folders that a user may name: of packages, an unpacked package, an environment, an image, any tree.

#include "package/inputs.h"

#include <algorithm>
#include <filesystem>

#include <set>
#include "base/text.h"
#include "package/read.h"
#include "platform/host.h"

namespace wheelgate {
namespace {

namespace fs = std::filesystem;

bool is_there(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(fs::symlink_status(path, ignored));
}

std::vector<fs::directory_entry> entries_of(const fs::path& folder) {
  std::error_code error;
  std::vector<fs::directory_entry> entries;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    entries.push_back(*entry);
  }
  if (error) fail(ErrorKind::io, "the folder {} cannot be read: {}", folder.generic_string(), cause_of(error));
  return entries;
}

std::vector<fs::path> dist_infos_in(const fs::path& folder) {
  std::vector<fs::path> found;
  for (const fs::directory_entry& entry : entries_of(folder)) {
    if (entry.path().extension() == ".dist-info") found.push_back(entry.path());
  }
  return found;
}

bool has_package(const fs::path& folder) {
  std::error_code ignored;
  return std::ranges::any_of(fs::directory_iterator(folder, ignored), [](const fs::directory_entry& entry) {
    return is_package_name(entry.path().filename().string());
  });
}

struct Survey {
  // The packages at any depth, and the other archives of those folders that are for packages.
  std::vector<std::string> archives;
  bool has_package = false;  // directly in the folder
  bool has_other_files = false;

  bool is_of_packages() const { return has_package || (!archives.empty() && !has_other_files); }
};

// `seen` holds the real paths of the folders that were surveyed.
Survey survey(const fs::path& folder, std::set<fs::path>& seen) {
  Survey result;
  std::vector<fs::directory_entry> entries = entries_of(folder);
  // A folder is then met under its own name before it is met through a link beside it.
  std::ranges::sort(entries, {}, [](const auto& entry) { return std::pair(entry.is_symlink(), entry.path()); });
  for (const fs::directory_entry& entry : entries) {
    std::error_code ignored;
    const std::string name = entry.path().filename().generic_string();
    const bool is_hidden = name.starts_with('.');
    if (entry.is_directory(ignored)) {
      // Where there is more than packages, a link may lead to the whole disk, and is itself a file of the tree.
      if (entry.is_symlink(ignored) && result.has_other_files && !result.has_package && !has_package(entry)) continue;
      if (!seen.insert(fs::canonical(entry, ignored)).second) continue;
      Survey inner = survey(entry, seen);
      if (!inner.is_of_packages() || is_hidden)
        std::erase_if(inner.archives, [](const std::string& path) { return !is_package_name(base_name(path)); });
      result.archives.append_range(inner.archives);
      result.has_other_files |= inner.has_other_files && !inner.has_package && !is_hidden;
    } else if (is_hidden ? is_package_name(name) && !name.starts_with("._") : is_archive_name(name)) {
      result.archives.push_back(entry.path().generic_string());
      result.has_package |= is_package_name(name);
    } else {
      result.has_other_files |= !is_hidden && !is_companion_name(name);
    }
  }
  return result;
}

}  // namespace

bool is_package_name(std::string_view name) {
  static const Pattern package(R"(re:\.(whl|conda)$|-\d.*\.tar\.(gz|bz2)$|-\d+\.\d[\w.+!]*\.(zip|tgz|tar\.xz)$)");
  return package.matches(lower(name));
}

bool is_archive_name(std::string_view name) {
  static const Pattern archive(R"(re:\.(whl|conda|zip|jar|egg|tar|tgz|tbz2|txz|tar\.(gz|bz2|xz|zst|lz|lz4|lzma|z))$)");
  return archive.matches(lower(name));
}

bool is_companion_name(std::string_view name) {
  static const Pattern companion(
      R"(re:\.(json|zst|bz2|html|xml|txt|md|log|asc|sig|sha256|md5|metadata|attestation)$|sums$)");
  return companion.matches(lower(name));
}

bool is_site_packages(const std::string& folder) {
  const std::string name = input_name(folder);
  if (name == "site-packages" || name == "dist-packages") return true;
  const std::vector<fs::path> dist_infos = dist_infos_in(folder);
  return dist_infos.size() > 1 || (dist_infos.size() == 1 && is_there(dist_infos[0] / "INSTALLER"));
}

PackageFormat format_of_folder(const std::string& folder) {
  const fs::path root = folder;
  if (is_there(root / "oci-layout") || (is_there(root / "manifest.json") && is_there(root / "repositories"))) {
    return PackageFormat::image;
  }
  if (is_there(root / "pyvenv.cfg") || is_there(root / "conda-meta/history") || is_site_packages(folder)) {
    return PackageFormat::environment;
  }
  if (is_there(root / "info/index.json")) return PackageFormat::conda;
  if (is_there(root / "conda-meta")) return PackageFormat::environment;
  return dist_infos_in(root).empty() ? PackageFormat::tree : PackageFormat::wheel;
}

std::string input_name(const std::string& path) {
  std::error_code ignored;
  const fs::path full = fs::absolute(path, ignored).lexically_normal();
  return (full.has_filename() ? full : full.parent_path()).filename().generic_string();
}

std::vector<std::string> list_inputs(const std::string& path) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (error) fail(ErrorKind::io, "cannot be opened: {}", cause_of(error));
  if (!fs::is_directory(status)) return {path};
  const PackageFormat format = format_of_folder(path);
  if (format != PackageFormat::tree && format != PackageFormat::wheel) return {path};
  std::set<fs::path> seen{fs::canonical(path, error)};
  Survey found = survey(path, seen);
  std::ranges::sort(found.archives);
  // A wheel that somebody unzipped in dist/ does not hide the packages beside it.
  if (format == PackageFormat::wheel) return found.has_package ? found.archives : std::vector{path};
  if (found.is_of_packages()) return found.archives;
  // Most likely a project's root. As a tree, it would pass with its packages unread.
  std::erase_if(found.archives, [](const std::string& archive) { return !is_package_name(base_name(archive)); });
  if (!found.archives.empty()) {
    const std::string& nearest = *std::ranges::min_element(found.archives, {}, [](const std::string& archive) {
      return std::pair(archive.contains("/."), std::ranges::count(archive, '/'));
    });
    fail(ErrorKind::usage, "holds both packages and other files; name the packages' folder, {}", folder_name(nearest));
  }
  const auto is_hidden = [](const fs::directory_entry& entry) {
    return entry.path().filename().string().starts_with('.');
  };
  if (std::ranges::all_of(entries_of(path), is_hidden))
    fail(ErrorKind::io, "the folder has no packages or files in it");
  return {path};
}

}  // namespace wheelgate
