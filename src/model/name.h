#pragma once

#include <string>
#include <string_view>

namespace wheelgate {

// The form in which names of projects and extras compare: lower case, with one "-" for each run of "-", "_" and ".".
std::string normalize_name(std::string_view name);

// ASCII letters and digits, with "-", "_" and "." between them.
bool is_valid_name(std::string_view name);

}  // namespace wheelgate
