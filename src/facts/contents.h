#pragma once

// What the facts about a package's contents have in common.

#include <initializer_list>
#include <optional>
#include <string_view>
#include <vector>

#include "analysis/test_data.h"
#include "facts/fact.h"

namespace wheelgate {

// A size in a table, such as "500 MiB". Throws a `usage` Error.
uint64_t size_setting(const Tree& setting);

// The excuse for a package of any other format.
std::optional<Excuse> unless_format(const Context& context, std::initializer_list<PackageFormat> formats);
// The excuse for a lone binary, and for an environment or image, whose files are the work of many projects.
std::optional<Excuse> unless_one_project(const Context& context);

// Whether the member describes the package and is not its payload: .dist-info, .egg-info, PKG-INFO, conda's info/.
bool is_package_metadata(const Package& package, const Member& member);

const TestData& test_data(const Context& context);
bool is_test_data(const Context& context, const Member& member);
inline std::optional<Mitigation> if_test_data(const Context& context, const Member& member) {
  return only_if(is_test_data(context, member), Mitigation::test_data);
}

// Whether installers put the member in a folder on PATH.
bool is_command(const Package& package, const Member& member);

}  // namespace wheelgate
