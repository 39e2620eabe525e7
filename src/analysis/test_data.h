#pragma once

#include "analysis/analysis.h"

namespace wheelgate {

// Whether a member is a test, an example or documentation. Its path must say so, by `sample-paths` of the table
// `contents`, and the rest of the package must not be seen to use it.
bool is_test_data(const Analysis& analysis, const Member& member);

// By the path alone, for a file that is not among the members. The project's own name does not count.
bool is_named_as_test(const Analysis& analysis, const Member& member);
bool is_named_as_test(const Analysis& analysis, std::string_view path);

// Whether `name` is the project's name, in any spelling or with a packager's affix such as "python-".
bool is_own_name(const Package& package, std::string_view name);

}  // namespace wheelgate
