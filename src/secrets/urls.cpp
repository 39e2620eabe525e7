#include "secrets/urls.h"

#include <algorithm>
#include <ranges>

#include "base/pattern.h"
#include "base/search.h"
#include "base/text.h"

namespace wheelgate {
namespace {

constexpr size_t shortest_token = 16;
constexpr size_t shortest_password = 6;

bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
bool is_lower(char c) { return c >= 'a' && c <= 'z'; }

bool is_url_token_character(char c) { return is_alnum(c) || c == '-' || c == '_' || c == '=' || c == '%'; }

// Names such as TensorRT-LLM-Backend are short words between dashes. A drawn token has a long run of letters and
// digits, or else changes between capitals, small letters and digits at every other place.
bool looks_like_token(std::string_view word) {
  static const Pattern hexadecimal(R"(re:(?i)^[0-9a-f-]+$|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})");
  if (word.size() < shortest_token || !std::ranges::all_of(word, is_url_token_character)) return false;
  return hexadecimal.matches(word) || is_well_mixed(word) ||
         std::ranges::any_of(split(word, '-'), [](std::string_view part) {
           return part.size() >= shortest_token && !part.contains("linux") && looks_random(part);
         });
}

// A JSON Web Token, for one, is three tokens with dots between them.
bool holds_token(std::string_view word) { return std::ranges::any_of(split(word, '.'), looks_like_token); }

// A Git commit, a SHA-256 digest, or the part of one by which an index names a file's folder.
bool is_digest(std::string_view word) {
  return (word.size() == 40 || word.size() == 60 || word.size() == 64) && std::ranges::all_of(word, is_hex);
}

bool is_variable(std::string_view word) { return word.starts_with("${") && word.find('}') + 1 == word.size(); }

bool starts_with_host(std::string_view text) {
  static const Pattern host(
      R"(re:^(?:(?:[\w-]+\.)+[A-Za-z]{2,}|\d+\.\d+\.\d+\.\d+|localhost|\[[\w:]+\])(?:[^\w.@-]|\.?$)|^[\w-]+(?:/|:\d+\b))");
  return host.matches(text.substr(0, 300));
}

// The position of the "@" before the host, or npos. `rest` follows the "://". People leave "@" and "/" unescaped in a
// user's name or a password, while in https://host:8443/repo.git@main and https://host/@scope the "@" is in the path.
size_t end_of_user(std::string_view rest) {
  const std::string_view authority = rest.substr(0, rest.find_first_of("/?#"));
  const size_t plain = authority.rfind('@');
  const size_t colon = authority.find(':');
  if (colon == npos || authority.starts_with('[')) return plain;
  const bool has_host = plain != npos && starts_with_host(rest.substr(plain + 1));
  for (size_t at = rest.find('@', authority.size()); at != npos; at = rest.find('@', at + 1)) {
    const bool is_in_path = rest[at - 1] == '/' || rest.substr(0, at).ends_with(".git");
    if (!(is_in_path && has_host) && starts_with_host(rest.substr(at + 1))) return at;
  }
  if (plain != npos || parse_number(authority.substr(colon + 1))) return plain;
  return rest.rfind('@');
}

void add_user(std::string_view scheme, std::string_view user_info, std::vector<UrlCredential>& found) {
  const size_t colon = std::min(user_info.find(':'), user_info.size());
  const std::string_view user = user_info.substr(0, colon);
  const std::string_view password = user_info.substr(std::min(colon + 1, user_info.size()));
  const bool is_account = user == "git" || scheme.ends_with("ssh");
  // GitHub takes a token as the user, with no password or with a fixed one.
  const bool is_only_user = password.empty() || password == "x-oauth-basic";
  if (holds_token(user) || (is_only_user && !is_account))
    found.push_back(
        {user, !is_account && holds_token(user) && (is_only_user || password.size() < shortest_password), true});
  if (!is_only_user) found.push_back({password, password.size() >= shortest_password, true});
}

void add_path(std::string_view path, std::vector<UrlCredential>& found) {
  std::string_view previous;
  for (size_t start = 0, end = 0; start < path.size(); start = end + 1) {
    end = std::min(path.find_first_of("/:;,()[]", start), path.size());
    const std::string_view part = path.substr(start, end - start);
    const bool is_web_token = part.starts_with("eyJ");
    // The last part is a file's name, which often holds a hash.
    const bool is_token = end < path.size() || is_web_token ? holds_token(part) : looks_like_token(part);
    // conda's channels take /t/TOKEN/, where forums have a title.
    static const Pattern title(R"(re:^\d+$|^[a-z]+(-([a-z]+|\d+)){2,}$)");
    if ((previous == "t" && !title.matches(part)) || (is_token && !is_digest(part)))
      found.push_back({part, is_token && (previous == "t" || is_web_token)});
    previous = part;
  }
}

void add_query(std::string_view query, std::vector<UrlCredential>& found) {
  static const Pattern sure(R"(re:(?i)(token|api[-_]?key|secret|passw(or)?d)$)");
  static const Pattern likely(
      R"(re:(?i)token|key(id)?($|[^a-z])|secret|pass($|[^a-z]|w|ph|c)|pwd|(^|[^a-z])sig($|[^a-z])|signature|auth($|[^o]|oriz)|credential|jwt|session|^code$)");
  for (size_t start = 1, end = 0; start < query.size(); start = end + 1) {
    end = std::min(query.find_first_of("&#;", start), query.size());
    const std::string_view field = query.substr(start, end - start);
    const size_t equals = field.find('=');
    const std::string_view name = field.substr(0, equals == npos ? 0 : equals);
    const std::string_view value = field.substr(equals + 1, field.find_first_of("()[],", equals + 1) - equals - 1);
    const bool is_token = holds_token(value) && !is_digest(value);
    if (!likely.matches(name) && !is_token) continue;
    found.push_back(
        {value, (sure.matches(name) && value.size() >= shortest_password) || (likely.matches(name) && is_token)});
  }
}

// `rest` follows the "://".
void add_url(std::string_view scheme, std::string_view rest, std::vector<UrlCredential>& found) {
  if (const size_t at = rest.contains('@') ? end_of_user(rest) : npos; at != npos) {
    add_user(scheme, rest.substr(0, at), found);
    rest.remove_prefix(at + 1);
  }
  rest = rest.substr(0, rest.find_first_of("\"'`<>\\"));
  const size_t query = std::min(rest.find_first_of("?#"), rest.size());
  const size_t path = std::min(rest.find('/'), query);
  add_path(rest.substr(path, query - path), found);
  add_query(rest.substr(query), found);
}

// A password with a space or a quote in it makes no valid URL, but people write it, and messages echo it.
void add_unescaped_password(std::string_view rest, std::vector<UrlCredential>& found) {
  static const Pattern login(R"(re:^[\w.%+-]+:((?:[^\d\s/"]|\d+[A-Za-z])[^\n@,/]{0,200})@[\w-]+[.:/])");
  rest = rest.substr(0, 400);
  if (!rest.contains('@')) return;
  for (const auto& groups : login.find_all(rest)) found.push_back({groups[1], false, true});
}

}  // namespace

bool is_well_mixed(std::string_view token) {
  constexpr size_t word_length = 9;
  const auto kind_of = [](char c) { return is_digit(c) ? '0' : is_lower(c) ? 'a' : 'A'; };
  size_t changes = 0;
  for (size_t i = 1, run = 1; i < token.size(); ++i) {
    run = kind_of(token[i]) == kind_of(token[i - 1]) ? run + 1 : 1;
    changes += run == 1 && is_alnum(token[i]) && is_alnum(token[i - 1]) ? 1 : 0;
    if (run == word_length && token.size() < 64) return false;
  }
  return 5 * changes >= 2 * token.size() && looks_random(token) && std::ranges::any_of(token, is_lower);
}

bool looks_random(std::string_view word) {
  size_t changes = 0;  // between letters and digits
  for (size_t i = 1; i < word.size(); ++i) {
    changes += is_alnum(word[i - 1]) && is_alnum(word[i]) && is_digit(word[i - 1]) != is_digit(word[i]) ? 1 : 0;
  }
  const auto capitals = static_cast<size_t>(std::ranges::count_if(word, is_upper));
  const auto small = static_cast<size_t>(std::ranges::count_if(word, is_lower));
  // Names in camel case have a capital in about every sixth place.
  const bool mixes_cases = 4 * capitals >= capitals + small && 5 * small >= capitals + small && small > 0;
  return mixes_cases || changes >= 4;
}

std::vector<UrlCredential> credentials_in_urls(std::string_view text) {
  std::vector<UrlCredential> found;
  for (size_t mark = find_needle(text, "://"); mark != npos;) {
    const std::string_view scheme = text.substr(0, mark);
    text.remove_prefix(mark + 3);
    mark = find_needle(text, "://");
    const std::string_view url = text.substr(0, mark);
    // A double quote ends a string of JSON or TOML, after which an e-mail address may follow with no space.
    const std::string_view whole = url.substr(0, url.find_first_of(" \t\r\n\""));
    add_url(scheme, whole, found);
    if (!whole.contains('@') && whole.substr(0, whole.find('/')).contains(':')) add_unescaped_password(url, found);
  }
  std::erase_if(found, [](const UrlCredential& one) { return one.text.empty() || is_variable(one.text); });
  return found;
}

std::string shown_url(std::string_view url) {
  const size_t mark = url.find("://");
  const size_t start = mark != npos && std::ranges::all_of(url.substr(0, mark), is_alnum) ? mark + 3 : 0;
  std::string_view rest = url.substr(start);
  rest.remove_prefix(end_of_user(rest) + 1);
  rest = rest.substr(0, rest.find_first_of("?#"));
  std::vector<UrlCredential> tokens;
  add_path(rest.substr(std::min(rest.find('/'), rest.size())), tokens);
  std::string shown(rest);
  for (const UrlCredential& token : std::views::reverse(tokens)) {
    shown.replace(token.text.data() - rest.data(), token.text.size(), "***");
  }
  return std::string(url.substr(0, start)) + shown;
}

}  // namespace wheelgate
