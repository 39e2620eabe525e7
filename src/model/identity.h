#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/package.h"
#include "model/value.h"

namespace wheelgate {

// What a package says it is: all that `when` looks at, and that reports show.
struct Identity {
  std::string file;
  PackageFormat format = PackageFormat::archive;
  std::string name;
  std::string version;
  std::vector<std::string> platforms;
  std::vector<std::string> pythons;
  std::vector<std::string> abis;
  uint64_t size = 0;
};

Identity identity_of(const Package& package);

// In the order of PackageFormat.
const std::vector<std::string>& package_formats();

// The keys of `when` and `group-by`.
std::span<const std::string> identity_keys();
// What the package has for one of those keys. It is never an empty list, but may be one empty string.
std::vector<std::string> identity_values(const Identity& identity, std::string_view key);

// Whom platform tags serve, whatever the oldest version that they promise: "manylinux x86_64", "macos aarch64", "any".
// Sorted, each once.
std::vector<std::string> systems_of(std::span<const std::string> platforms);

// "name version", the same for all packages of one release whatever their local version; empty if either is unknown.
std::string release_of(const Identity& identity);

// A member's path less what changes from one build or release to the next: the package's version, the Python and
// platform in an extension's suffix, a vendored library's hash and a library's minor version.
std::string stable_path(std::string_view path, const Identity& identity);

// Likewise for a value: a path, or a name with the package's version or a hash in it.
std::string stable_text(const Value& value, const Identity& identity);

// As the JSON report and snapshots have it. Reading throws a `malformed` Error.
Tree to_tree(const Identity& identity);
Identity identity_from(const Tree& tree);

}  // namespace wheelgate
