#pragma once

#include <string>
#include <string_view>

namespace wheelgate {

bool is_http_url(std::string_view url);

// Takes "user:password@" out of `url` and returns it, still percent-encoded and without the "@".
std::string take_credentials(std::string& url);

std::string percent_decode(std::string_view text);
// For one part of a path.
std::string percent_encode(std::string_view text);

// `suffix` goes at the end of the path, before any query.
std::string with_path_suffix(std::string_view url, std::string_view suffix);
std::string without_final_slashes(std::string_view url);

}  // namespace wheelgate
