#pragma once

// The Linux distributions of rules/data/systems.toml, which explains the fields.

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/tree.h"
#include "model/platform.h"

namespace wheelgate {

struct TargetSystem {
  std::string name;   // "ubuntu-20.04"
  std::string title;  // "Ubuntu 20.04"
  std::string libc;   // "glibc" or "musl"
  std::string libc_version;
  std::map<std::string, std::string, std::less<>> newest_versions;  // by family: GLIBCXX is "3.4.28"
  std::string platlib;                                              // "lib" or "lib64"
  std::string python;
  std::string pip;
  std::vector<std::string> pip_tags;
};

// In the table's order.
std::vector<TargetSystem> known_systems(const Tree& table);
// Those that `targets` names. Other names, such as a GPU's, are left out.
std::vector<TargetSystem> target_systems(const Tree& table, std::span<const std::string> targets);

// As `pip_tags` names it: "manylinux2014", "manylinux_x_y".
std::string tag_family(const Platform& platform);

// Whether a system installs a wheel with some platform tag, worst first. The machine is not looked at.
enum class TagFit { refused, needs_newer_pip, taken };
TagFit fit_of(const Platform& platform, const TargetSystem& system);

// Compares the dotted numbers of systems and symbol versions, where 11 equals 11.0.
bool is_newer(std::string_view version, std::string_view than);

}  // namespace wheelgate
