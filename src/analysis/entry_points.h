#pragma once

// entry_points.txt has "[group]" lines, each followed by lines of "name = module:attribute [extras]". Installers make
// commands of the two script groups, and importlib.metadata reads the whole file whenever any program asks for any
// group. A noarch conda package lists its commands, in the same form, in info/link.json.

#include <optional>
#include <string>
#include <vector>

#include "model/package.h"

namespace wheelgate {

inline constexpr const char* entry_points_glob = "**/*.{dist,egg}-info/entry_points.txt";

// One line that is no comment and no heading, however malformed.
struct EntryPoint {
  std::string file;
  std::optional<std::string> group;  // none before the first heading
  std::string line;
  std::string name;
  std::optional<std::string> target;  // none if the line has no "="
  // Both empty unless the target has the form module[:attribute] [extras].
  std::string module;
  std::string attribute;
  bool continues_command = false;  // it is indented below a command, so that an INI parser reads the two as one

  bool is_command() const { return group == "console_scripts" || group == "gui_scripts"; }
};

bool declares_entry_points(const Package& package, const Member& member);
// A file that cannot be read, and a list in link.json that is not one of strings, give none.
std::vector<EntryPoint> entry_points_of(const Package& package);

// PyPI and uv 0.14 read entry_points.txt as Python's configparser does, which is stricter than importlib.metadata, and
// limit the names of commands. The first fault by those rules, as a phrase; empty if there is none.
std::string strict_entry_points_fault(std::string_view content);

}  // namespace wheelgate
