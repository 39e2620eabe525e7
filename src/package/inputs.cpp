// Tells apart the folders that a user may name: of packages, an unpacked package, an environment, an image, any tree.

#include "package/inputs.h"

#include <algorithm>
#include <filesystem>

#include <unistd.h>

#include "base/text.h"
#include "package/read.h"

namespace wheelgate {
namespace {

namespace fs = std::filesystem;

// Room for CHANNEL/SUBDIR, and for the folder that CI makes for each artifact.
constexpr int package_depth = 3;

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
  if (error) fail(ErrorKind::io, "the folder {} cannot be read: {}", folder.string(), error.message());
  return entries;
}

std::vector<fs::path> dist_infos_in(const fs::path& folder) {
  std::vector<fs::path> found;
  for (const fs::directory_entry& entry : entries_of(folder)) {
    if (entry.path().extension() == ".dist-info") found.push_back(entry.path());
  }
  return found;
}

bool is_package_name(std::string_view name) {
  static const Pattern package(R"(re:\.(whl|conda)$|-\d.*\.tar\.(gz|bz2)$)");
  return package.matches(lower(name));
}

struct Survey {
  std::vector<std::string> archives;
  bool has_package = false;  // directly in the folder, and by its name meant for an index
  bool has_other_files = false;

  bool is_of_packages() const { return has_package || (!archives.empty() && !has_other_files); }
};

Survey survey(const fs::path& folder, int depth) {
  Survey result;
  for (const fs::directory_entry& entry : entries_of(folder)) {
    std::error_code ignored;
    const std::string name = entry.path().filename();
    if (name.starts_with('.')) continue;
    if (entry.is_directory(ignored)) {
      const bool may_hold_packages = depth > 1 && !entry.is_symlink(ignored) && access(entry.path().c_str(), R_OK) == 0;
      const Survey inner = may_hold_packages ? survey(entry, depth - 1) : Survey{.has_other_files = true};
      if (inner.is_of_packages())
        result.archives.insert(result.archives.end(), inner.archives.begin(), inner.archives.end());
      result.has_other_files |= inner.has_other_files && !inner.has_package;
    } else if (is_archive_name(name)) {
      result.archives.push_back(entry.path());
      result.has_package |= is_package_name(name);
    } else {
      result.has_other_files |= !is_companion_name(name);
    }
  }
  return result;
}

}  // namespace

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
  return (full.has_filename() ? full : full.parent_path()).filename();
}

std::vector<std::string> list_inputs(const std::string& path) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (error) fail(ErrorKind::io, "cannot be opened: {}", error.message());
  if (!fs::is_directory(status)) return {path};
  const PackageFormat format = format_of_folder(path);
  if (format != PackageFormat::tree && format != PackageFormat::wheel) return {path};
  Survey found = survey(path, package_depth);
  std::ranges::sort(found.archives);
  // A wheel that somebody unzipped in dist/ does not hide the packages beside it.
  if (format == PackageFormat::wheel) return found.has_package ? found.archives : std::vector{path};
  if (found.is_of_packages()) return found.archives;
  // Most likely a project's root. As a tree, it would pass with its packages unread.
  for (const std::string& archive : found.archives) {
    if (!archive.ends_with(".whl") && !archive.ends_with(".conda")) continue;
    fail(ErrorKind::usage, "holds both packages and other files; name the packages' folder, {}", folder_name(archive));
  }
  const auto is_hidden = [](const fs::directory_entry& entry) {
    return entry.path().filename().string().starts_with('.');
  };
  if (std::ranges::all_of(entries_of(path), is_hidden))
    fail(ErrorKind::io, "the folder has no packages or files in it");
  return {path};
}

}  // namespace wheelgate
