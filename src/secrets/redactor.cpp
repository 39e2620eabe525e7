#include "secrets/redactor.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/text.h"
#include "secrets/finder.h"
#include "secrets/urls.h"

namespace wheelgate {
namespace {

constexpr size_t shortest_piece = 8;

bool is_base64(char c) { return is_alnum(c) || c == '+' || c == '/' || c == '='; }
bool is_token_character(char c) { return is_alnum(c) || c == '_' || c == '-'; }
bool is_password_character(char c) { return !is_space(c) && c != ':' && c != '@'; }

// Calls `visit` with each longest run of such characters.
void for_each_run(std::string_view text, bool (*belongs)(char), const auto& visit) {
  for (size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::find_if_not(text.begin() + start, text.end(), belongs) - text.begin();
    if (end > start) visit(text.substr(start, end - start));
  }
}

bool is_before_at_sign(std::string_view part, std::string_view text) {
  return text.substr(part.end() - text.begin()).starts_with('@');
}

// An ordinary word would be hidden all over a report.
bool is_distinctive(std::string_view word) {
  return word.size() >= shortest_piece &&
         (looks_random(word) || (std::ranges::any_of(word, is_digit) && std::ranges::any_of(word, is_alpha)));
}

}  // namespace

std::vector<Redactor::Part> Redactor::recognised(std::string_view text,
                                                 std::span<const SecretKind* const> file_kinds) const {
  std::vector<Part> parts;
  const auto found = [&](const SecretMatch& match) {
    if (match.kind != private_key_kind) {
      // A pattern may capture only the start of a long token.
      const char* end =
          std::find_if_not(match.secret.data() + match.secret.size(), text.data() + text.size(), is_token_character);
      // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the end is given too
      parts.push_back({{match.secret.data(), end}, match.is_real});
    } else if (!base64_in(match.secret).empty()) {
      parts.push_back({match.secret, true, true});
    }
  };
  SecretFinder{*table_, file_kinds, false, found}.search(text);
  if (!text.contains(':')) return parts;
  for (const UrlCredential& one : credentials_in_urls(text)) {
    parts.push_back({one.text, (one.is_sure || one.is_login) && find_match(table_->placeholders, one.text) == nullptr});
  }
  if (!text.contains('@')) return parts;
  static const Pattern without_scheme(
      R"(re:(?:^|[\s'"=(])([\w.%+@-]+):([^\s:/'"]\S*)@(?:(?:[\w-]+\.)+[a-z]{2,}|\d+\.\d+\.\d+\.\d+|localhost)\b)");
  for (const std::vector<std::string_view>& groups : without_scheme.find_all(text)) {
    if (groups[1] != "mailto" && !groups[2].contains("://")) parts.push_back({groups[2], true});
  }
  return parts;
}

std::vector<std::string> Redactor::pieces_in(std::string_view text, std::string_view file) const {
  std::vector<std::string> pieces;
  for (const Part& part : recognised(text, file.empty() ? std::vector<const SecretKind*>() : table_->kinds_for(file))) {
    if (!part.is_real) continue;
    for_each_run(part.text, part.is_key ? is_base64 : is_alnum, [&](std::string_view run) {
      // A key's last line may be as short as "Ag==".
      if (is_distinctive(run) || (part.is_key && run.size() % 4 == 0 && run.ends_with('=')))
        pieces.push_back(lower(run));
    });
    if (is_before_at_sign(part.text, text)) pieces.push_back(lower(part.text) + '@');
  }
  return pieces;
}

std::vector<std::string> Redactor::pieces_in(const Package& package) const {
  std::set<std::string> pieces;
  const auto learn = [&](std::string_view text, std::string_view file = {}) {
    pieces.insert_range(pieces_in(text, file));
  };
  learn(package.file);
  for (const std::string& variable : package.variables) learn(variable, ".env");
  for (const Member& member : package.members) {
    learn(member.path);
    learn(member.link_target);
    if (member.text) learn(*member.text, member.path);
    if (!member.text) learn(member.head);
    for (const Binary& binary : member.binaries) {
      std::string search_path;
      for (const SearchPath& entry : binary.search_paths) search_path.append(entry.path) += ':';
      learn(search_path);
      for (const Library& library : binary.libraries) learn(library.name);
    }
  }
  return {pieces.begin(), pieces.end()};
}

void Redactor::learn_secret(std::string_view secret) {
  if (secret.contains("://")) {
    // Of a whole address, only the path can hold what `learn` would not know.
    for_each_run(secret, is_alnum, [&](std::string_view run) {
      if (is_distinctive(run)) pieces_.insert(lower(run));
    });
  } else if (secret.size() >= shortest_piece) {
    whole_secrets_.emplace_back(secret);
  }
}

void Redactor::add_learned(std::string_view text, std::vector<Part>& parts) const {
  const auto add_if_learned = [&](std::string_view run) {
    if ((run.size() >= shortest_piece || run.ends_with('=')) && pieces_.contains(lower(run))) parts.push_back({run});
  };
  for (const std::string& secret : whole_secrets_) {
    for (size_t at = text.find(secret); at != std::string_view::npos; at = text.find(secret, at + secret.size()))
      parts.push_back({text.substr(at, secret.size())});
  }
  for_each_run(text, is_alnum, add_if_learned);
  for_each_run(text, is_base64, add_if_learned);
  for_each_run(text, is_password_character, [&](std::string_view run) {
    if (is_before_at_sign(run, text) && pieces_.contains(lower(run) + '@')) parts.push_back({run});
  });
}

bool Redactor::hide(std::string& text, std::string_view file) const {
  if (text.empty()) return false;
  if (!file.empty() && file != last_file_) last_kinds_ = table_->kinds_for(last_file_ = file);
  std::vector<Part> parts = recognised(text, file.empty() ? std::span<const SecretKind* const>() : last_kinds_);
  if (!pieces_.empty() || !whole_secrets_.empty()) add_learned(text, parts);
  if (parts.empty()) return false;
  std::ranges::sort(parts, {}, [](const Part& part) { return part.text.begin(); });
  std::string result;
  const char* copied = text.data();
  for (const Part& part : parts) {
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the end is given too
    if (part.text.data() > copied || result.empty()) result.append(copied, part.text.data()) += "***";
    copied = std::max(copied, part.text.data() + part.text.size());
  }
  result.append(copied, std::as_const(text).data() + text.size());
  text = std::move(result);
  return true;
}

std::string Redactor::hidden(std::string_view text) const {
  std::string result(text);
  hide(result);
  return result;
}

}  // namespace wheelgate
