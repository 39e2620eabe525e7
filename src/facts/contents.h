#pragma once

// What the facts about a package's contents have in common.

#include <initializer_list>
#include <optional>
#include <string_view>
#include <vector>

#include "facts/fact.h"

namespace wheelgate {

// A table's list of patterns.
std::vector<Pattern> patterns_of(const Tree& list, GlobMode mode = GlobMode::text);

// A size in a table, such as "500 MiB". Throws a `usage` Error.
uint64_t size_setting(const Tree& setting);

// The excuse for a package of any other format.
std::optional<Excuse> unless_format(const Context& context, std::initializer_list<PackageFormat> formats);
// The excuse for a lone binary, and for an environment or image, whose files are the work of many projects.
std::optional<Excuse> unless_one_project(const Context& context);

// Whether the member describes the package and is not its payload: .dist-info, .egg-info, PKG-INFO, conda's info/.
bool is_package_metadata(const Package& package, const Member& member);

// Whether `name` is the project's name, in any spelling or with a packager's affix such as "python-".
bool is_own_name(const Package& package, std::string_view name);

// Whether the member's path marks it as a test, an example or documentation. The project's own name does not count.
bool is_sample(const Context& context, const Member& member);

// Whether installers put the member in a folder on PATH.
bool is_command(const Package& package, const Member& member);

}  // namespace wheelgate
