#pragma once

// What a package says of itself, parsed once.

#include "analysis/analysis.h"
#include "model/requirement.h"
#include "model/version_range.h"

namespace wheelgate {

inline constexpr const char* conda_index_file = "info/index.json";

// The member that declares the package: METADATA, PKG-INFO or index.json. Empty if there is none.
std::string metadata_file(const Package& package);
// Each value of a field of METADATA or PKG-INFO.
std::vector<std::string> metadata_values(const Package& package, std::string_view field);

// A conda package's index.json; null if there is none that could be read.
const Tree& conda_index(const Package& package);
// Each string under a key of index.json, which may hold one or a list. Values of other kinds are left out.
std::vector<std::string> index_strings(const Package& package, std::string_view key);
bool is_noarch_python(const Package& package);

// What a package requires, less the entries that are not valid.
struct Declared {
  std::vector<Requirement> requirements;  // Requires-Dist
  std::vector<MatchSpec> depends;
  std::vector<MatchSpec> constrains;
};

const Declared& declared_by(const Analysis& analysis);

// The versions that `depends` and `constrains` leave for one conda package; nothing if neither names it.
std::optional<VersionRange> conda_range(const Analysis& analysis, std::string_view name);
// The first of `depends` that puts a version on Python. An abi3 package does so through `cpython`.
const MatchSpec* conda_python_bound(const Analysis& analysis);
// By Requires-Python, or by conda's `python` and `cpython`.
const VersionRange& python_range(const Analysis& analysis);

// The text that conda replaces with the environment's folder when it installs a file.
struct PrefixPlaceholder {
  std::string_view text;
  bool is_binary = false;
};

// By path.
const std::map<std::string_view, PrefixPlaceholder>& prefix_placeholders(const Analysis& analysis);

// Whether the member describes the package and is not its payload: .dist-info, .egg-info, PKG-INFO, conda's info/.
bool is_package_metadata(const Package& package, const Member& member);

}  // namespace wheelgate
