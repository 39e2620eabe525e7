#pragma once

// What a search for a library has in common wherever it looks: in a layout, or on the build machine.

#include "model/platform.h"

namespace wheelgate {

// Whether a loader takes `library` for `requester`, or goes on searching. `libc` is that of the system.
bool can_load_beside(const Binary& library, const Binary& requester, Libc libc);

// What follows `token` in `path`, if the path starts with it as a whole part.
std::optional<std::string_view> after_token(std::string_view path, std::string_view token);

}  // namespace wheelgate
