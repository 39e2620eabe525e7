#pragma once

// A component is a GPU library that packages are built against, as an entry of rules/data/gpu.toml describes it.

#include "facts/fact.h"
#include "model/version_range.h"

namespace wheelgate {

// A way in which a package's users get a component.
struct Supply {
  enum class Kind { bundled, pinned, allowed, alongside };
  Kind kind = Kind::bundled;
  std::string source;   // a member, a requirement or a package
  std::string version;  // empty for `allowed`
  VersionRange range;   // for `allowed`
};

// `fact` gives the component's versions in a package, and is the key of its entry in the table.
std::vector<Supply> supplies_of(const Context& context, std::string_view fact);

}  // namespace wheelgate
