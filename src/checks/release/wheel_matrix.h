#pragma once

// A release's wheels as a table of Python against platform. A Python is named by its ABI: cp312, cp313t, pp310.

#include "facts/release.h"

namespace wheelgate {

std::vector<Identity> wheels_of(const ReleaseContext& release);

// The Pythons that the wheels are built for one by one, oldest first; abi3 and py3 wheels add none.
std::vector<std::string> pythons_built_for(std::span<const Identity> wheels);

bool installs_on(const Identity& wheel, std::string_view python);

// `platform` is a glob for a platform tag, or for one of the names that `systems_of` gives.
bool has_wheel(std::span<const Identity> wheels, std::string_view python, const std::string& platform);

// The systems of all wheels, apart from "any".
std::vector<std::string> systems_built_for(std::span<const Identity> wheels);

}  // namespace wheelgate
