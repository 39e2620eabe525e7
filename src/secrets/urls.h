#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace wheelgate {

// The credentials that a URL can hold: a password, a token as the user, and a token in the path or the query.

struct UrlCredential {
  std::string_view text;  // a part of the text that was searched
  bool is_sure = false;   // false for what only may be a credential, such as a random name in the path
  bool is_login = false;  // it stands before the host
};

// In the order of the text, which may hold any number of URLs, valid or not.
std::vector<UrlCredential> credentials_in_urls(std::string_view text);

// For a setting that is meant to be one URL, and so may lack its scheme or hold a space. The result has no user,
// password or query, and *** for a token in the path.
std::string shown_url(std::string_view url);

// Whether a word looks drawn by a machine, and not like a name in any of the usual styles.
bool looks_random(std::string_view word);

// A stricter test. In a drawn token, capitals, small letters and digits take turns at every other place or more. Names
// change far less often, and have long runs of small letters.
bool is_well_mixed(std::string_view token);

}  // namespace wheelgate
