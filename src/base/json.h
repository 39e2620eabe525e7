#pragma once

// JSON that is too long to be kept as one Tree. tree.h has the rest.

#include <functional>
#include <string_view>

#include "base/tree.h"

namespace wheelgate {

// As `parse_json`, but each item of the list under the top-level `key` goes to `take`, and the list is left empty.
Tree parse_json(std::string_view json, std::string_view key, const std::function<void(const Tree&)>& take);

}  // namespace wheelgate
