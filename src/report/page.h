#pragma once

#include <string_view>

namespace wheelgate {

// The files of page/, compiled in by cmake/EmbedPage.cmake. The scripts are joined into one.
extern const std::string_view page_html;
extern const std::string_view page_style;
extern const std::string_view page_script;

}  // namespace wheelgate
