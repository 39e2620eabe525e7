#include "secrets/finder.h"

#include <algorithm>

#include "base/search.h"
#include "base/text.h"
#include "secrets/urls.h"

namespace wheelgate {
namespace {

constexpr size_t longest_token = 1 << 10;

bool is_printable(char c) { return (c >= ' ' && c <= '~') || c == '\t'; }

// "xxxxxxxx" and "12345678" are typed by people, and all but never drawn at random.
bool has_typed_run(std::string_view secret) {
  constexpr size_t typed_length = 8;
  for (const int step : {0, 1}) {
    size_t run = 1;
    for (size_t i = 1; i < secret.size(); ++i) {
      run = secret[i] - secret[i - 1] == step ? run + 1 : 1;
      if (run == typed_length) return true;
    }
  }
  return false;
}

// Whether `before` ends within a word. The "n" of an escaped newline and the "3A" of %3A are no part of one.
bool ends_in_word(std::string_view before) {
  if (before.empty() || !is_alnum(before.back())) return false;
  const auto has_at = [&](size_t distance, std::string_view mark) {
    return before.size() >= distance && before.substr(before.size() - distance).starts_with(mark);
  };
  return !has_at(2, "\\") && !has_at(3, "%") && !has_at(4, "\\x") && !has_at(6, "\\u");
}

// Whether `before` ends within a mangled C++ or Rust name.
bool ends_in_symbol(std::string_view before) {
  const std::string_view last = before.substr(before.size() - std::min(before.size(), longest_token));
  const auto is_in_name = [](char c) { return is_alnum(c) || std::string_view("_$@?").contains(c); };
  const std::string_view name(std::ranges::find_if_not(last.rbegin(), last.rend(), is_in_name).base(), last.end());
  return name.starts_with('?') || name.starts_with("_Z") || name.starts_with("__Z") || name.starts_with("_R");
}

// The text on the line of `offset` and the two before it.
std::string_view lead_in(std::string_view content, size_t offset) {
  constexpr size_t longest = 200;
  const size_t length = std::min(offset, longest);
  const std::string_view before = content.substr(offset - length, length);
  size_t start = before.size();
  for (int lines = 0; start > 0 && lines < 3 && before[start - 1] != '\0';
       lines += static_cast<int>(before[start] == '\n')) {
    --start;
  }
  return before.substr(start);
}

// One call of SecretFinder::search. The text is tried line by line, wherever a needle shows that this is worth it.
class Search {
 public:
  Search(const SecretFinder& finder, std::string_view text, size_t from, size_t to)
      : finder_(finder), table_(finder.table), text_(text), from_(from), to_(std::min(to, text.size())) {}

  void run() {
    const bool tries_every_line = !finder_.is_data && (table_.lacks_needle || !finder_.file_kinds.empty());
    const NeedleSet& needles = finder_.is_data ? table_.needles_with_utf16 : table_.needles;
    while (from_ < to_) {
      const size_t hit = tries_every_line ? 0 : needles.find(text_.substr(from_, to_ + longest_token - from_));
      if (hit == npos) return;
      from_ = finder_.is_data && is_wide(from_ + hit) ? try_wide_string(from_ + hit) : try_line(from_ + hit);
    }
  }

 private:
  bool is_in_line(char c) const { return finder_.is_data ? is_printable(c) : c != '\n'; }

  // A needle has no NUL in it unless it is UTF-16, and the hit is never at its first byte.
  bool is_wide(size_t hit) const { return text_[hit] == '\0' || (hit > 0 && text_[hit - 1] == '\0'); }

  // Returns where the search goes on.
  size_t try_wide_string(size_t hit) {
    const auto is_character = [&](size_t at) { return is_printable(text_[at]) || is_space(text_[at]); };
    size_t start = text_[hit] == '\0' ? hit - 1 : hit;
    while (start >= 2 && hit - start < secret_lead / 2 && text_[start - 1] == '\0' && is_character(start - 2))
      start -= 2;
    std::string narrow;
    for (size_t at = start; at < text_.size() && at - start < secret_reach && is_character(at); at += 2) {
      narrow += text_[at];
      if (at + 1 < text_.size() && text_[at + 1] != '\0') break;
    }
    const size_t end = start + 2 * narrow.size();
    const size_t next = std::max(hit + 1, end - start >= secret_reach ? start + secret_reach / 2 : end);
    SecretFinder inner = finder_;
    inner.found = [&](SecretMatch match) {
      match.start = start + 2 * match.start;
      if (match.start >= from_ && match.start < std::min(next, to_)) finder_.found(match);
    };
    inner.search(narrow);
    return next;
  }

  // A long line is tried in parts that overlap. Returns where the search goes on.
  size_t try_line(size_t hit) {
    size_t start = hit;
    while (start > 0 && hit - start < longest_token && is_in_line(text_[start - 1])) --start;
    size_t end = hit;
    while (end < text_.size() && end - hit < secret_lead && is_in_line(text_[end])) ++end;
    next_ = end - hit < secret_lead ? end + 1 : end - longest_token;
    std::string_view line = text_.substr(start, end - start);
    if (start == 0 && line.starts_with("\xEF\xBB\xBF")) line.remove_prefix(3);
    if (line.ends_with('\r')) line.remove_suffix(1);

    taken_.clear();
    for (const SecretKind& kind : table_.kinds) {
      if (kind.files.empty() && kind.is_certain) try_kind(kind, line);
    }
    for (const SecretKind* kind : finder_.file_kinds) try_kind(*kind, line);
    for (const SecretKind& kind : table_.kinds) {
      if (kind.files.empty() && !kind.is_certain) try_kind(kind, line);
    }
    constexpr std::string_view begin = "-----BEGIN ";
    for (size_t at = find_needle(line, begin); at != npos; at = line.find(begin, at + 1)) {
      try_private_key(offset_of(line) + at);
    }
    return next_;
  }

  size_t offset_of(std::string_view part) const { return part.data() - text_.data(); }
  bool is_due(size_t start) const { return start >= from_ && start < std::min(next_, to_); }

  void try_kind(const SecretKind& kind, std::string_view line) {
    for (const Pattern& pattern : kind.patterns) {
      for (const std::vector<std::string_view>& groups : pattern.find_all(line)) {
        const std::string_view secret = groups.size() > 1 && !groups[1].empty() ? groups[1] : groups[0];
        add(kind, line, groups[0], secret, is_whole(kind, groups[0], secret));
      }
    }
    if (!kind.is_in_urls) return;
    // The queries in source code are full of keys that every browser sends.
    for (const UrlCredential& one : credentials_in_urls(line))
      add(kind, line, one.text, one.text, one.is_sure && (one.is_login || !kind.files.empty()));
  }

  bool is_whole(const SecretKind& kind, std::string_view match, std::string_view secret) const {
    const size_t end = offset_of(match) + match.size();
    const bool is_joined =
        ends_in_word(text_.substr(0, offset_of(match))) || (end < text_.size() && is_alnum(text_[end]));
    if (!kind.is_whole_word || !is_joined) return true;
    // In data only its looks tell a token from a part of a symbol's name, or of a long run of capitals.
    return finder_.is_data && !ends_in_symbol(text_.substr(0, offset_of(match))) && is_well_mixed(secret);
  }

  void add(const SecretKind& kind, std::string_view line, std::string_view match, std::string_view secret,
           bool is_real) {
    if (secret.empty() || !is_due(offset_of(match))) return;
    const auto overlaps = [&](std::string_view other) {
      return other.begin() < secret.end() && secret.begin() < other.end();
    };
    // A token that is also a setting's value or a URL's password is reported once, under its own name.
    is_real = is_real && std::ranges::none_of(taken_, overlaps) && (!kind.is_random || looks_random(secret)) &&
              !has_typed_run(secret) && find_match(table_.placeholders, secret) == nullptr &&
              find_match(kind.unless, line) == nullptr;
    if (is_real) taken_.push_back(secret);
    finder_.found({.kind = kind.name, .start = offset_of(match), .secret = secret, .is_real = is_real});
  }

  // A PEM block (RFC 7468) is a BEGIN line, optional "Name: value" headers, base64, and an END line. Inside JSON or
  // source code its lines are quoted or escaped.
  void try_private_key(size_t start) const {
    static const Pattern label("re:^-----BEGIN [A-Z0-9 ]*PRIVATE KEY");
    constexpr std::string_view dashes = "-----";
    const std::string_view block = text_.substr(start, secret_reach);
    const size_t opened = block.substr(0, 80).find(dashes, dashes.size());
    if (!is_due(start) || opened == npos || !label.matches(block.substr(0, opened))) return;
    const std::string_view rest = block.substr(opened + dashes.size());
    const std::string_view body = rest.substr(0, rest.find(dashes));
    finder_.found({.kind = private_key_kind,
                   .start = start,
                   .secret = body,
                   .is_real = rest.substr(body.size()).starts_with("-----END ") && is_real_body(body),
                   .is_encrypted = block.substr(0, opened).contains("ENCRYPTED") || body.contains("4,ENCRYPTED"),
                   .is_called_example = find_match(table_.example_context, lead_in(text_, start)) != nullptr,
                   .is_called_test = find_match(table_.test_context, lead_in(text_, start)) != nullptr});
  }

  bool is_real_body(std::string_view body) const {
    constexpr size_t shortest_key = 64;  // Ed25519
    constexpr size_t fewest_characters = 20;
    // Code that reads keys has the BEGIN and END lines as separate strings.
    if (body.contains("...") || body.contains('\0')) return false;
    std::string base64 = base64_in(body);
    if (base64.size() < shortest_key || find_match(table_.published_keys, base64) != nullptr) return false;
    std::ranges::sort(base64);
    return static_cast<size_t>(std::ranges::unique(base64).begin() - base64.begin()) >= fewest_characters;
  }

  const SecretFinder& finder_;
  const SecretTable& table_;
  std::string_view text_;
  size_t from_;  // matches that start before this have been reported
  size_t to_;
  size_t next_ = 0;                      // those from here on are left to the next line
  std::vector<std::string_view> taken_;  // the secrets of the line in hand
};

}  // namespace

void SecretFinder::search(std::string_view text, size_t from, size_t to) const { Search(*this, text, from, to).run(); }

std::string base64_in(std::string_view body) {
  constexpr size_t shortest_line = 32;
  std::string base64;
  std::string run;
  for (size_t i = 0; i <= body.size(); ++i) {
    const std::string_view rest = body.substr(i);
    if (!rest.empty() && (is_alnum(rest[0]) || rest[0] == '+' || rest[0] == '/')) {
      run += rest[0];
    } else if (!rest.starts_with("\\/")) {
      if (run.size() >= shortest_line) base64 += run;
      run.clear();
      if (rest.starts_with("\\n") || rest.starts_with("\\r")) ++i;
    }
  }
  return base64;
}

}  // namespace wheelgate
