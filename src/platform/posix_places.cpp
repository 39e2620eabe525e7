// Where the system and the installers keep their settings.

#include <unistd.h>
#include <filesystem>

#include "platform/posix.h"

namespace wheelgate {

std::vector<std::string> paths_named_by(const std::vector<std::string>& arguments) { return arguments; }

InstallerFiles installer_files() {
  const std::string home = setting("HOME");
  const std::string config = setting("XDG_CONFIG_HOME", home + "/.config");
  InstallerFiles files{.home = home,
                       .null_device = "/dev/null",
                       .pip_name = "pip.conf",
                       .pip_user = {home + "/.pip/pip.conf", config + "/pip/pip.conf"},
                       .uv_user = config + "/uv/uv.toml"};
  for (const std::string& folder : split_path_list(setting("XDG_CONFIG_DIRS", "/etc/xdg"))) {
    files.pip_system.push_back(folder + "/pip/pip.conf");
    files.uv_system.push_back(folder + "/uv/uv.toml");
  }
  files.pip_system.emplace_back("/etc/pip.conf");
  files.uv_system.emplace_back("/etc/uv/uv.toml");
#ifdef __APPLE__
  const std::string support = "/Library/Application Support/pip";
  std::error_code ignored;
  files.pip_system = {support + "/pip.conf"};
  files.pip_user.back() =
      home + (std::filesystem::is_directory(home + support, ignored) ? support : "/.config/pip") + "/pip.conf";
#endif
  return files;
}

const char* system_certificates() {
  for (const char* path : {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                           "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}) {
    if (access(path, R_OK) == 0) return path;
  }
  return nullptr;
}

}  // namespace wheelgate
