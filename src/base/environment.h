#pragma once

#include <string>
#include <string_view>

namespace wheelgate {

// An environment variable, without the blanks around it. One that is empty counts as not set.
std::string variable(const char* name, std::string_view otherwise = "");

}  // namespace wheelgate
