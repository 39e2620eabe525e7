#include "index/url.h"

#include <algorithm>
#include <charconv>
#include <filesystem>

#include "base/text.h"

namespace wheelgate {
namespace {

size_t authority_start(std::string_view url) {
  const size_t mark = url.find("://");
  return mark != npos && std::ranges::all_of(url.substr(0, mark), is_alnum) ? mark + 3 : 0;
}

std::string_view authority_of(std::string_view url) {
  url.remove_prefix(authority_start(url));
  return url.substr(0, url.find_first_of("/?#"));
}

}  // namespace

bool is_http_url(std::string_view url) {
  const std::string scheme = lower(url.substr(0, authority_start(url)));
  return scheme == "http://" || scheme == "https://";
}

bool is_file_url(std::string_view url) { return lower(url.substr(0, 5)) == "file:"; }

bool starts_with_drive(std::string_view path) {
  return path.size() > 1 && is_alpha(path[0]) && path[1] == ':' &&
         std::filesystem::path(path.substr(0, 2)).has_root_name();
}

std::string path_of(std::string_view file_url) {
  std::string_view path = file_url.substr(0, file_url.find_first_of("?#")).substr(5);
  if (path.starts_with("//localhost/")) path.remove_prefix(11);
  const std::string decoded = percent_decode(path.starts_with("//") ? path.substr(2) : path);
  // On Windows, file:///C:/wheels is C:/wheels.
  const bool has_drive = decoded.starts_with('/') && starts_with_drive(std::string_view(decoded).substr(1));
  return has_drive ? decoded.substr(1) : decoded;
}

bool is_missing_file(std::string_view url) {
  std::error_code ignored;
  return is_file_url(url) && !std::filesystem::exists(path_of(url), ignored);
}

std::string as_url(const std::string& place, const std::string& folder) {
  if (place.contains("://") && !is_file_url(place)) return place;
  const std::filesystem::path path = std::filesystem::path(folder) / (is_file_url(place) ? path_of(place) : place);
  const std::string whole = std::filesystem::absolute(path.empty() ? "." : path).lexically_normal().generic_string();
  const size_t drive = starts_with_drive(whole) ? 2 : 0;
  return text("file://{}{}{}", drive > 0 ? "/" : "", whole.substr(0, drive),
              without_final_slashes(replace_all(percent_encode(whole.substr(drive)), "%2F", "/")));
}

std::string file_name_in(std::string_view url) {
  return percent_decode(base_name(url.substr(0, url.find_first_of("?#"))));
}

std::string take_credentials(std::string& url) {
  const size_t at = authority_of(url).rfind('@');
  if (at == npos) return "";
  std::string credentials = url.substr(authority_start(url), at);
  url.erase(authority_start(url), at + 1);
  return credentials;
}

std::string percent_decode(std::string_view text) {
  std::string decoded;
  for (size_t i = 0; i < text.size(); ++i) {
    unsigned byte = 0;
    const bool is_escape = text[i] == '%' && i + 2 < text.size() &&
                           std::from_chars(&text[i + 1], &text[i + 2] + 1, byte, 16).ptr == &text[i + 2] + 1;
    decoded += is_escape ? static_cast<char>(byte) : text[i];
    if (is_escape) i += 2;
  }
  return decoded;
}

std::string percent_encode(std::string_view text) {
  std::string encoded;
  for (const char c : text) {
    const bool is_plain = is_alnum(c) || std::string_view("-._~").contains(c);
    encoded += is_plain ? std::string(1, c) : wheelgate::text("%{:02X}", static_cast<unsigned char>(c));
  }
  return encoded;
}

std::string with_path_suffix(std::string_view url, std::string_view suffix) {
  return std::string(url).insert(std::min(url.size(), url.find('?')), suffix);
}

std::string without_final_slashes(std::string_view url) {
  return std::string(url.substr(0, url.find_last_not_of('/') + 1));
}

}  // namespace wheelgate
