#pragma once

// A component is a GPU library that packages are built against, as an entry of rules/data/gpu.toml describes it.

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "facts/fact.h"

namespace wheelgate {

// The leading numbers of a version.
using Numbers = std::vector<uint64_t>;

Numbers numbers_of(std::string_view version);
// The first position at which both have a number and the two differ.
std::optional<size_t> first_difference(const Numbers& a, const Numbers& b);

// A way in which a package's users get a component.
struct Supply {
  enum class Kind { bundled, pinned, allowed, alongside };
  Kind kind = Kind::bundled;
  std::string source;   // a member, a requirement or a package
  std::string version;  // empty for `allowed`
  // For `allowed`: whether a version will do.
  std::function<bool(const std::string&)> admits;
};

// `fact` gives the component's versions in a package, and is the key of its entry in the table.
std::vector<Supply> supplies_of(const Context& context, std::string_view fact);

}  // namespace wheelgate
