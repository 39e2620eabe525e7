#pragma once

#include "base/tree.h"
#include "index/settings.h"

namespace wheelgate {

struct UvSettings {
  std::vector<IndexSource> indexes;  // all but the main one, in the order in which uv asks them
  IndexSource main;
  bool is_main_from_variable = false;
  bool has_no_index = false;
  std::vector<std::string> links;
  std::vector<std::string> insecure_hosts;
};

// From uv's variables, the nearest uv.toml or [tool.uv] at or above `folder`, and the user's and the system's files.
UvSettings read_uv_settings(const std::string& folder);

}  // namespace wheelgate
