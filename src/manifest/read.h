#pragma once

#include <functional>

#include "model/manifest.h"

namespace wheelgate {

struct ManifestOptions {
  std::vector<std::string> extras;
  std::vector<std::string> groups;
  // Gives the text at an http or https address that a requirements file names with -r or -c.
  std::function<std::string(const std::string& url)> fetch;
  // Gets each line that may hold a credential.
  std::function<void(std::string_view)> on_address = [](std::string_view) {};
  // Gets the value of each variable that is put into a URL.
  std::function<void(std::string_view)> on_secret = [](std::string_view) {};
  // The options that pip's own settings add to a requirements file, such as {"--constraint", "pins.txt"}.
  std::vector<std::pair<std::string, std::string>> pip_options;
};

// Reads a pylock.toml, a uv.lock, a pyproject.toml, or else a requirements file, with all that it includes. Nothing is
// skipped: what cannot be followed is an Error that starts with its file and line.
Manifest read_manifest(const std::string& path, const ManifestOptions& options);

}  // namespace wheelgate
