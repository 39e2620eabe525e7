#pragma once

#include <map>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "base/pattern.h"
#include "base/tree.h"
#include "model/package.h"

namespace wheelgate {

// The one answer to whether a file is a test, an example or documentation. Its path must say so, by `sample-paths` of
// the table `contents`, and the rest of the package must not be seen to use it. Not safe to share between threads.
class TestData {
 public:
  explicit TestData(const Tree& contents) : patterns_(patterns_of(contents["sample-paths"], GlobMode::path)) {}

  // `member` is one of `package`, which must outlive this.
  bool holds(const Package& package, const Member& member) const;

  // By the path alone, for a file that is not among the members. The project's own name does not count.
  bool is_named(const Package& package, const Member& member) const;
  bool is_named(std::string_view path) const { return find_match(patterns_, path) != nullptr; }

 private:
  std::vector<Pattern> patterns_;
  mutable std::map<const Package*, std::unordered_set<const Member*>> unused_;
};

// Whether `name` is the project's name, in any spelling or with a packager's affix such as "python-".
bool is_own_name(const Package& package, std::string_view name);

}  // namespace wheelgate
