#pragma once

// Where the user's own installers get packages from. The program knows no address of its own.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "index/http.h"

namespace wheelgate {

// A Python index or a conda channel.
struct IndexSource {
  std::string url;
  bool is_final = false;     // if it has a name, the indexes after it are not asked for that name
  bool shares_rank = false;  // it is asked whenever the one before it is
  bool is_flat = false;      // one page or folder lists the files of all projects
  bool is_links = false;     // from `find-links`: it serves dependencies, but a release is not looked for in it
  bool is_explicit = false;  // it is asked only for the projects that are tied to it
};

// The variables and files of pip and uv, each read with that installer's own precedence.
struct InstallerSettings {
  std::vector<IndexSource> before;  // uv's indexes, which come before the main one
  IndexSource main;                 // its address is empty if none is set
  std::vector<std::string> extra;   // pip's, whose files compete with those of the main one
  std::vector<std::string> links;
  bool has_no_index = false;
  HttpOptions http;
  std::vector<std::pair<std::string, std::string>> pip_options;  // those that bear on which files are chosen

  // Makes `url` the only index that is searched. The others are kept for their credentials.
  void replace_indexes(const std::string& url);
  std::vector<IndexSource> sources() const;
};

// uv looks for a project's settings from `folder` upwards.
InstallerSettings installer_settings(const std::string& folder);

// What the `pip` on PATH says is its default index. Throws a `usage` Error if there is no pip.
std::string default_index();

// The conda client's channels, or those that `wanted` stands for: NAME or NAME/SUBDIR. `has_others` says that more
// channels will be used with them. Throws a `usage` Error if there is none.
std::vector<IndexSource> configured_channels(const std::string& wanted = "", bool has_others = false);

// What an installer on PATH prints, or nothing if it is missing or fails. `settings` are for its environment.
std::optional<std::string> ask_installer(std::vector<std::string> words, std::vector<std::string> settings = {});

// In capitals, with "_" for all but letters and digits.
std::string variable_name(std::string name);
bool means_yes(std::string_view value);

}  // namespace wheelgate
