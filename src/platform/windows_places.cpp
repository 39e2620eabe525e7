// Paths as Windows spells them, and where the installers keep their settings.

#include <algorithm>

#include "platform/win32.h"

namespace wheelgate {
namespace {

std::string with_slashes(std::string path) {
  std::ranges::replace(path, '\\', '/');
  return path;
}

// As in a POSIX shell, a pattern that matches nothing stays as it is, and `*` passes over names that start with a dot.
std::vector<std::string> matches_of(const std::string& pattern) {
  const size_t wildcard = pattern.find_first_of("*?", pattern.starts_with("//?/") ? 4 : 0);
  if (wildcard == std::string::npos) return {pattern};
  const size_t end = std::min(pattern.find('/', wildcard), pattern.size());
  const std::string folder = pattern.substr(0, pattern.find_last_of("/:", wildcard) + 1);
  std::vector<std::string> found;
  WIN32_FIND_DATAW entry{};
  HANDLE search = FindFirstFileW(std::filesystem::path(pattern.substr(0, end)).c_str(), &entry);
  if (search == INVALID_HANDLE_VALUE) return {pattern};
  do {
    const std::string name = std::filesystem::path(entry.cFileName).string();
    if (name.starts_with('.')) continue;
    for (std::string& path : matches_of(folder + name + pattern.substr(end))) {
      if (std::error_code ignored; std::filesystem::exists(path, ignored)) found.push_back(std::move(path));
    }
  } while (FindNextFileW(search, &entry) != 0);
  FindClose(search);
  std::ranges::sort(found);
  return found.empty() ? std::vector{pattern} : found;
}

}  // namespace

std::vector<std::string> paths_named_by(const std::vector<std::string>& arguments) {
  std::vector<std::string> paths;
  for (const std::string& argument : arguments) paths.append_range(matches_of(with_slashes(argument)));
  return paths;
}

InstallerFiles installer_files() {
  const std::string home = with_slashes(setting("USERPROFILE"));
  const std::string roaming = with_slashes(setting("APPDATA", home + "/AppData/Roaming"));
  const std::string shared = setting("SYSTEMDRIVE", "C:") + "/ProgramData";
  return {.home = home,
          .null_device = "nul",
          .pip_name = "pip.ini",
          .pip_system = {with_slashes(setting("ALLUSERSPROFILE", shared)) + "/pip/pip.ini"},
          .pip_user = {home + "/pip/pip.ini", roaming + "/pip/pip.ini"},
          .uv_system = {shared + "/uv/uv.toml"},
          .uv_user = roaming + "/uv/uv.toml"};
}

const char* system_certificates() { return nullptr; }

}  // namespace wheelgate
