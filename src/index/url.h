#pragma once

#include <string>
#include <string_view>

namespace wheelgate {

bool is_http_url(std::string_view url);
bool is_file_url(std::string_view url);
// Whether `path` starts as C:/wheels does, on a host that has drives.
bool starts_with_drive(std::string_view path);

// The path that a file: URL names.
std::string path_of(std::string_view file_url);
// Whether `url` is a file: URL at which nothing can be found.
bool is_missing_file(std::string_view url);
// `place` if it is a URL, else the file: URL of that path as seen from `folder`.
std::string as_url(const std::string& place, const std::string& folder = "");
// The last part of a URL's path, decoded.
std::string file_name_in(std::string_view url);

// Takes "user:password@" out of `url` and returns it, still percent-encoded and without the "@".
std::string take_credentials(std::string& url);

std::string percent_decode(std::string_view text);
// For one part of a path.
std::string percent_encode(std::string_view text);

// `suffix` goes at the end of the path, before any query.
std::string with_path_suffix(std::string_view url, std::string_view suffix);
std::string without_final_slashes(std::string_view url);

}  // namespace wheelgate
