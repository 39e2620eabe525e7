#include "syntax/python/lexer.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "base/text.h"
#include "syntax/python/words.h"

namespace wheelgate::python {
namespace {

using enum Token;

constexpr int deepest_bracket = 200;  // MAXLEVEL in CPython's tokenizer

// What the lexer does with a character at the start of a token. Most punctuation needs no look at the next one.
enum class Action : uint8_t { other, word, single, opening, closing };
struct Opener {
  Action action = Action::other;
  Token token = name;
};
constexpr auto openers = [] {
  std::array<Opener, 256> table{};
  for (size_t c = 0; c < table.size(); ++c) {
    if (c >= 0x80 || is_alpha(static_cast<char>(c)) || c == '_') table[c] = {Action::word};
  }
  table[','] = {Action::single, comma};
  table[';'] = {Action::single, semicolon};
  table['~'] = {Action::single, tilde};
  table['('] = {Action::opening, left_paren};
  table['['] = {Action::opening, left_bracket};
  table['{'] = {Action::opening, left_brace};
  table[')'] = {Action::closing, right_paren};
  table[']'] = {Action::closing, right_bracket};
  table['}'] = {Action::closing, right_brace};
  return table;
}();

const char* skip_spaces(const char* at) {
  for (size_t count = 8; count == 8; at += count) count = leading_count(bytes_between(word_at(at), ' ', ' '));
  return at;
}

// No keyword is longer than eight bytes, so each is one integer, and a multiplication sends each to a slot of its own.
struct Keywords {
  uint64_t multiplier = 0x9E37'79B9'7F4A'7C15;
  std::array<uint64_t, 256> words{};
  std::array<Token, 256> tokens{};

  constexpr size_t slot(uint64_t word) const { return (word * multiplier) >> 56; }
};

constexpr Keywords keywords = [] {
  // clang-format off
  constexpr std::pair<std::string_view, Token> all[] = {
      {"None", kw_none}, {"True", kw_true}, {"False", kw_false}, {"not", kw_not}, {"lambda", kw_lambda},
      {"await", kw_await}, {"and", kw_and}, {"as", kw_as}, {"assert", kw_assert}, {"async", kw_async},
      {"break", kw_break}, {"class", kw_class}, {"continue", kw_continue}, {"def", kw_def}, {"del", kw_del},
      {"elif", kw_elif}, {"else", kw_else}, {"except", kw_except}, {"finally", kw_finally}, {"for", kw_for},
      {"from", kw_from}, {"global", kw_global}, {"if", kw_if}, {"import", kw_import}, {"in", kw_in}, {"is", kw_is},
      {"nonlocal", kw_nonlocal}, {"or", kw_or}, {"pass", kw_pass}, {"raise", kw_raise}, {"return", kw_return},
      {"try", kw_try}, {"while", kw_while}, {"with", kw_with}, {"yield", kw_yield}};
  // clang-format on
  for (Keywords table;; table = {.multiplier = table.multiplier * 0x5851'F42D'4C95'7F2D + 2}) {
    bool collides = false;
    for (const auto& [spelling, token] : all) {
      uint64_t word = 0;
      for (size_t i = 0; i < spelling.size(); ++i) word |= static_cast<uint64_t>(spelling[i]) << (8 * i);
      collides |= table.words[table.slot(word)] != 0;
      table.words[table.slot(word)] = word;
      table.tokens[table.slot(word)] = token;
    }
    if (!collides) return table;
  }
}();

Token keyword_or_name(const char* start, size_t size) {
  const uint64_t word = word_at(start) & ~uint64_t{0} >> (64 - 8 * std::min<size_t>(size, 8));
  const size_t slot = keywords.slot(word);
  const Token keyword = keywords.tokens[slot];
  return ((keywords.words[slot] == word) & (size <= 8)) != 0 ? keyword : name;
}

// Digits with single underscores between them.
const char* skip_digits(const char* at, auto is_valid) {
  while (is_valid(*at) || (*at == '_' && is_valid(at[1]))) ++at;
  return at;
}

bool is_string_prefix(std::string_view word) {
  static constexpr std::string_view prefixes[] = {"r", "u", "b", "f", "t", "br", "rb", "fr", "rf", "tr", "rt"};
  return word.size() <= 2 && std::ranges::contains(prefixes, lower(word));
}

const char* find(const char* from, const char* to, char c) {
  const void* found = std::memchr(from, c, static_cast<size_t>(to - from));
  return found == nullptr ? to : static_cast<const char*>(found);
}

bool closes(const char* at, Quoting string) {
  return *at == string.quote && (!string.is_long || (at[1] == string.quote && at[2] == string.quote));
}

}  // namespace

void reject(const char* place, std::string_view message, int valid_before) {
  throw SyntaxError{place, std::string(message), valid_before};
}

Lexer::Lexer(const Source& source)
    : start(source.text().data()),
      last_comment(start),
      position_(start),
      end_(start + source.text().size()),
      is_utf8_(source.is_utf8()) {}

const char* Lexer::skip_comment(const char* at) {
  last_comment = at;
  return find(at, end_, '\n');
}

// Passes over blank lines and comments, and measures the indentation of the next statement.
const char* Lexer::start_line(const char* at) {
  while (true) {
    const char* const line = at;
    at = skip_spaces(at);
    indent.columns = indent.characters = static_cast<uint32_t>(at - line);
    for (;; ++at) {
      if (*at == '\f') {
        indent = {};
      } else if (*at == ' ' || *at == '\t') {
        indent = {*at == ' ' ? indent.columns + 1 : (indent.columns / 8 + 1) * 8, indent.characters + 1};
      } else {
        break;
      }
    }
    // A backslash ends the indentation, unless there is none before it.
    while (*at == '\\' && at[1] == '\n' && at + 2 < end_ && indent.columns > 0) at += 2 + std::strspn(at + 2, " \t");
    if (*at == '\\' && at[1] == '\n' && at + 2 < end_) ++at;
    if (*at == '#') at = skip_comment(at);
    if (*at != '\n') return at;
    ++at;
  }
}

void Lexer::next() {
  const char* at = token == newline ? start_line(position_) : position_;
  while (true) {
    start = at += *at == ' ' ? 1 : 0;
    const Opener opener = openers[static_cast<uint8_t>(*at)];
    if (opener.action == Action::word) {
      position_ = scan_word(at);
      return;
    }
    if (opener.action != Action::other) {
      if (opener.action == Action::opening) open_bracket(at);
      if (opener.action == Action::closing && --brackets_ < 0) reject(at, "a closing bracket has no opening one");
      token = opener.token;
      position_ = at + 1;
      return;
    }
    position_ = scan_other(at);
    if (position_ != nullptr) return;
    at = *at == '#' ? skip_comment(at) : skip_spaces(at + (*at == '\\' ? 2 : 1));
  }
}

[[gnu::always_inline]] inline const char* Lexer::scan_word(const char* at) {
  uint64_t high = 0;
  for (size_t count = 8; count == 8; at += count) {
    const uint64_t word = word_at(at);
    count = leading_count(bytes_between(word | each_byte * 0x20, 'a', 'z') | bytes_between(word, '0', '9') |
                          bytes_between(word, '_', '_') | word);
    high |= word;
  }
  const std::string_view word(start, at);
  if ((*at == '"' || *at == '\'') && is_string_prefix(word)) return scan_string(at, word);
  if ((high & top_bits) != 0 && is_utf8_ && !may_be_identifier(word))
    reject(start, "a character outside ASCII is not valid here");
  token = keyword_or_name(start, word.size());
  return at;
}

// Whatever sticks to a number becomes the next token, which the parser then refuses.
const char* Lexer::scan_number(const char* at) {
  token = number;
  const char base = static_cast<char>(at[1] | 0x20);
  if (*at == '0' && (base == 'x' || base == 'o' || base == 'b')) {
    const char highest = base == 'o' ? '7' : '1';
    const char* const after =
        skip_digits(at + 2, [&](char c) { return base == 'x' ? is_hex(c) : c >= '0' && c <= highest; });
    if (after == at + 2) reject(start, "a number has a prefix and no digits");
    return after;
  }
  const char* const whole = at = skip_digits(at, is_digit);
  if (*at == '.') at = is_digit(at[1]) ? skip_digits(at + 1, is_digit) : at + 1;
  if ((*at | 0x20) == 'e') {
    const char* const digits = at + (at[1] == '+' || at[1] == '-' ? 2 : 1);
    if (is_digit(*digits)) at = skip_digits(digits, is_digit);
  }
  if ((*at | 0x20) == 'j') return at + 1;
  if (at == whole && *start == '0' && std::any_of(start, at, [](char c) { return c != '0' && c != '_'; }))
    reject(start, "an integer starts with a zero, as Python 2's octal numbers do");
  return at;
}

// `at` is a backslash. Returns the place after the escape.
const char* Lexer::skip_escape(const char* at, Quoting string) const {
  const char letter = at[1];
  if (string.is_raw || (string.is_bytes && letter != 'x')) return at + 2;
  if (letter == 'N') {
    const char* close = at + 3;
    while (is_alnum(*close) || *close == ' ' || *close == '-') ++close;
    if (at[2] != '{' || *close != '}' || close == at + 3) reject(at, "\\N is not followed by a name in braces");
    return close + 1;
  }
  const int digits = letter == 'x' ? 2 : letter == 'u' ? 4 : letter == 'U' ? 8 : 0;
  if (!std::all_of(at + 2, at + 2 + digits, is_hex) || (digits == 8 && lower({at + 2, 8}) > "0010ffff"))
    reject(at, wheelgate::text("\\{} is not followed by a character's {} hexadecimal digits", letter, digits));
  return at + 2 + digits;
}

// Source has replaced each sequence that is not UTF-8 with the byte FF.
void Lexer::check_characters(std::string_view characters, Quoting string) const {
  if (string.is_bytes && std::ranges::any_of(characters, [](char c) { return (c & 0x80) != 0; }))
    reject(&characters.front(), "a bytes literal holds a character outside ASCII");
  if (const size_t found = characters.find('\xFF'); is_utf8_ && found != std::string_view::npos)
    reject(characters.data() + found, not_utf8);
}

const char* Lexer::scan_string(const char* at, std::string_view prefix) {
  quoting = {.quote = *at, .is_long = at[1] == *at && at[2] == *at};
  bool has_fields = false;
  for (const char letter : prefix) {
    quoting.is_raw |= (letter | 0x20) == 'r';
    quoting.is_bytes |= (letter | 0x20) == 'b';
    quoting.is_template |= (letter | 0x20) == 't';
    has_fields |= (letter | 0x20) == 'f' || quoting.is_template;
  }
  const char* const first = at += quoting.width();
  token = has_fields ? string_start : string;
  if (has_fields) return at;
  if (quoting.is_long) {
    for (const char* quote = find(at, end_, quoting.quote);;) {
      if (quote == end_) reject(start, "a triple-quoted string is never closed");
      const char* const escape = find(at, quote, '\\');
      at = escape == quote ? quote : skip_escape(escape, quoting);
      if (escape == quote && closes(at, quoting)) break;
      if (escape == quote) ++at;
      if (at > quote) quote = find(at, end_, quoting.quote);
    }
  } else {
    while (*at != quoting.quote) {
      if (*at == '\n' || *at == '\0') reject(start, "a string is not closed on its line");
      at = *at == '\\' ? skip_escape(at, quoting) : at + 1;
    }
  }
  body = {first, at};
  check_characters(body, quoting);
  return at + quoting.width();
}

Lexer::Stop Lexer::scan_text(Quoting string, bool is_format, std::string_view& scanned) {
  const char* at = position_;
  const auto stop = [&](Stop reason, size_t width) {
    scanned = {position_, at};
    check_characters(scanned, string);
    position_ = at + width;
    return reason;
  };
  while (!closes(at, string)) {
    if (at >= end_ || (*at == '\n' && !string.is_long)) reject(position_, "an f-string is never closed");
    if (*at == '\\') {
      at = at[1] == '{' || at[1] == '}' ? at + 1 : skip_escape(at, string);
    } else if (*at != '{' && *at != '}') {
      ++at;
    } else if (!is_format && at[1] == *at) {
      at += 2;
    } else if (*at == '{') {
      open_bracket(at);
      return stop(Stop::field, 1);
    } else if (is_format) {
      return stop(Stop::brace, 0);
    } else {
      reject(at, "an f-string has a single '}'");
    }
  }
  return stop(Stop::quote, string.width());
}

void Lexer::open_bracket(const char* at) {
  if (brackets_ == 0) outermost_bracket_ = at;
  if (++brackets_ > deepest_bracket) reject(at, "brackets are nested more than 200 deep");
}

// Returns null if the character is white space or starts a comment.
const char* Lexer::scan_other(const char* at) {
  const auto take = [&](Token found, int size) {
    token = found;
    return at + size;
  };
  // The operator of this size, or the other token if "=" follows.
  const auto either = [&] [[gnu::always_inline]] (Token plain, Token with_equals, int size = 1) {
    return at[size] == '=' ? take(with_equals, size + 1) : take(plain, size);
  };
  // clang-format off
  switch (*at) {
    case ' ': case '\t': case '\f': case '#': return nullptr;
    case '\n': return brackets_ > 0 ? nullptr : take(newline, 1);
    case '0': case '1': case '2': case '3': case '4': case '5': case '6': case '7': case '8': case '9':
      return scan_number(at);
    case '"': case '\'': return scan_string(at, "");
    case '.': return is_digit(at[1]) ? scan_number(at) : at[1] == '.' && at[2] == '.' ? take(ellipsis, 3) : take(dot, 1);
    case ':': return either(colon, walrus);
    case '=': return either(equals, equal);
    case '!': return either(bang, not_equal);
    case '+': return either(plus, augmented);
    case '-': return at[1] == '>' ? take(arrow, 2) : either(minus, augmented);
    case '*': return at[1] == '*' ? either(double_star, augmented, 2) : either(star, augmented);
    case '/': return at[1] == '/' ? either(double_slash, augmented, 2) : either(slash, augmented);
    case '<': return at[1] == '<' ? either(shift, augmented, 2) : either(less, less_equal);
    case '>': return at[1] == '>' ? either(shift, augmented, 2) : either(greater, greater_equal);
    case '%': return either(percent, augmented);
    case '@': return either(Token::at, augmented);
    case '|': return either(pipe, augmented);
    case '^': return either(caret, augmented);
    case '&': return either(ampersand, augmented);
    case '\\':
      if (at[1] == '\n' && at + 2 < end_) return nullptr;
      reject(at, "a backslash outside a string is not followed by another line");
    default: break;
  }
  // clang-format on
  if (at < end_) reject(at, "a character is not valid in Python code");
  if (brackets_ > 0) reject(outermost_bracket_, "a bracket is never closed");
  indent = {};
  return take(end, 0);
}

void Lexer::skip_to_top_level() {
  const char* at = std::min(start, end_);
  while (at < end_ && (at = find(at, end_, '\n') + 1) < end_ && !is_alpha(*at)) continue;
  start = position_ = std::min(at, end_);
  token = newline;
  brackets_ = 0;
}

}  // namespace wheelgate::python
