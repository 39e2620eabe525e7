// Python source is UTF-8 unless a comment on one of its first two lines names another encoding (PEP 263). Every
// encoding that Python accepts there keeps ASCII as it is, so the text is never converted.

#include "syntax/python/source.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "base/text.h"
#include "syntax/python/words.h"

namespace wheelgate::python {
namespace {

size_t count_newlines(std::string_view text) {
  size_t count = 0;
  for (; text.size() >= 8; text.remove_prefix(8)) {
    count += ((bytes_between(word_at(&text.front()), '\n', '\n') >> 7) * each_byte) >> 56;
  }
  return count + static_cast<size_t>(std::ranges::count(text, '\n'));
}

bool is_high(char c) { return (c & 0x80) != 0; }

// The offset of the next byte outside ASCII, or the size of the text.
size_t skip_ascii(std::string_view text, size_t at) {
  while (at + 8 <= text.size() && (word_at(text.data() + at) & top_bits) == 0) at += 8;
  while (at < text.size() && !is_high(text[at])) ++at;
  return at;
}

std::string_view declared_encoding(std::string_view source) {
  for (int number = 0; number < 2 && !source.empty(); ++number) {
    const std::string_view line = trim(source.substr(0, source.find('\n')));
    if (!line.empty() && !line.starts_with('#')) break;
    for (size_t at = line.find("coding"); at != std::string_view::npos; at = line.find("coding", at + 1)) {
      std::string_view rest = line.substr(at + 6);
      if (!rest.starts_with(':') && !rest.starts_with('=')) continue;
      rest = trim(rest.substr(1));
      const auto end = std::ranges::find_if(rest, [](char c) { return !is_alnum(c) && !std::strchr("-_.", c); });
      if (end != rest.begin()) return {rest.begin(), end};
    }
    source.remove_prefix(source.find('\n') + 1);
  }
  return "";
}

bool starts_with_any(std::string_view name, std::string_view prefixes) {
  return std::ranges::any_of(split_words(prefixes), [&](std::string_view prefix) { return name.starts_with(prefix); });
}

}  // namespace

Source::Source(std::string_view bytes) {
  const bool has_mark = bytes.starts_with("\xEF\xBB\xBF");
  bytes.remove_prefix(has_mark ? 3 : 0);
  text_.reserve(bytes.size() + 1 + padding);
  for (size_t found = 0; (found = bytes.find('\r')) != std::string_view::npos;) {
    text_.append(bytes.substr(0, found));
    bytes.remove_prefix(found + 1);
    if (!bytes.starts_with('\n')) text_ += '\n';
  }
  text_.append(bytes);
  if (!text_.ends_with('\n')) text_ += '\n';
  text_.append(padding, '\0');
  if (const size_t found = text().find('\0'); found != std::string_view::npos) {
    reject(found, "the file holds NUL bytes, as UTF-16 text does");
    return;
  }
  decode(declared_encoding(text()), has_mark);
}

void Source::reject(size_t offset, std::string message) {
  if (!fault_) fault_ = PythonFault{.line = line_of(text_.data() + offset), .message = std::move(message)};
}

void Source::decode(std::string_view encoding, bool has_mark) {
  const std::string name = replace_all(replace_all(lower(encoding), "-", ""), "_", "");
  const std::string_view source = text();
  is_utf8_ = name.empty() || starts_with_any(name, "utf8 u8 cp65001") || name == "utf";
  if (has_mark && !is_utf8_) return reject(0, wheelgate::text("a UTF-8 byte order mark contradicts {}", encoding));
  if (is_utf8_) {
    for (size_t at = 0; (at = skip_ascii(source, at)) < source.size();) {
      const size_t start = at;
      while (is_high(source[at])) ++at;
      if (wheelgate::is_utf8(source.substr(start, at - start))) continue;
      // Before 3.14, Python does not decode comments. The lexer refuses this byte anywhere else.
      if (!fault_) fault_ = PythonFault{line_of(source.data() + start), std::string(not_utf8), 14};
      std::fill(text_.begin() + static_cast<ptrdiff_t>(start), text_.begin() + static_cast<ptrdiff_t>(at), '\xFF');
    }
  } else if (starts_with_any(name, "ascii usascii")) {
    if (const size_t at = skip_ascii(source, 0); at < source.size())
      reject(at, "the file is declared ASCII and is not");
  } else if (starts_with_any(name, "shiftjis sjis cp932 ms932 mskanji gbk gb18030 cp936 ms936 big5 cp950 johab")) {
    // The second byte of a character may look like a backslash. Shift JIS also has katakana of one byte.
    const bool has_katakana = name.contains("jis") || name.contains("932") || name.contains("kanji");
    for (size_t at = 0; (at = skip_ascii(source, at)) < source.size(); ++at) {
      const bool is_single = has_katakana && source[at] >= '\xA1' && source[at] <= '\xDF';
      if (!is_single && source[at + 1] != '\n') text_[++at] = '\x80';
    }
  } else if (!starts_with_any(name,
                              "latin l1 l2 l9 iso 8859 cp windows ibm koi8 mac euc gb2312 ujis uhc ks tis kz pt hp "
                              "cyrillic greek hebrew arabic thai korean chinese palmos utf7 unicodeescape "
                              "rawunicodeescape charmap 125 437 85 86")) {
    reject(0, wheelgate::text("Python has no source encoding named {}", encoding));
    fault_->is_unknown_codec = !starts_with_any(name, "utf");
  }
}

uint32_t Source::line_of(const char* place) {
  const auto offset = std::min(static_cast<size_t>(place - text_.data()), text().size() - 1);
  const auto [low, high] = std::minmax(offset, counted_);
  const auto between = static_cast<uint32_t>(count_newlines(text().substr(low, high - low)));
  line_ = offset < counted_ ? line_ - between : line_ + between;
  counted_ = offset;
  return line_;
}

bool may_be_identifier(std::string_view utf8) {
  static constexpr std::pair<uint32_t, uint32_t> symbols[] = {
      {0x80, 0xA9},     {0xAB, 0xB4},     {0xB6, 0xB6},     {0xB8, 0xB9},      {0xBB, 0xBF},     {0xD7, 0xD7},
      {0xF7, 0xF7},     {0x2000, 0x200B}, {0x200E, 0x203E}, {0x2041, 0x2053},  {0x2055, 0x2070}, {0x20A0, 0x20CF},
      {0x2190, 0x2BFF}, {0x3000, 0x3004}, {0x3008, 0x3020}, {0xFEFF, 0xFF0F},  {0xFF1A, 0xFF20}, {0xFFF0, 0xFFFF},
      {0xFF3B, 0xFF3E}, {0xFF5B, 0xFF64}, {0xE000, 0xF8FF}, {0x1F000, 0x1FAFF}};
  for (size_t at = 0; at < utf8.size();) {
    const auto first = static_cast<uint8_t>(utf8[at++]);
    const int length = std::countl_one(first);
    if (length > 4) return false;
    uint32_t point = first & (0x7FU >> length);
    for (int i = 1; i < length && at < utf8.size(); ++i) point = point << 6 | (utf8[at++] & 0x3F);
    if (std::ranges::any_of(symbols, [&](auto range) { return point >= range.first && point <= range.second; }))
      return false;
  }
  return true;
}

}  // namespace wheelgate::python
