// This is the only file that formats, so fmt is compiled here and is not linked.
#define FMT_HEADER_ONLY
#include "base/text.h"

#include <fmt/format.h>
#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <numeric>
#include <utility>

#include "base/effort.h"
#include "base/limits.h"
#include "base/lines.h"

namespace wheelgate {
namespace {

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), size_t{0});
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t best = std::min({row[j] + 1, row[j - 1] + 1, diagonal + (letter == b[j - 1] ? 0 : 1)});
      diagonal = std::exchange(row[j], best);
    }
  }
  return row.back();
}

std::string_view take_number(std::string_view& text) {
  while (text.size() > 1 && text[0] == '0' && is_digit(text[1])) text.remove_prefix(1);
  const std::string_view number = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(number.size());
  return number;
}

// A text of nothing but separators has a list sixteen times its size.
void add_part(std::vector<std::string_view>& parts, std::string_view part) {
  constexpr size_t batch = 256;
  if (parts.empty()) parts.reserve(8);
  parts.push_back(part);
  if (parts.size() % batch != 0) return;
  enforce(Limit::text_size, parts.size() * sizeof(std::string_view), "the list of a text's lines or words");
  spend(50 * batch);
}

}  // namespace

std::string format_arguments(fmt::string_view format, fmt::format_args args) { return fmt::vformat(format, args); }

bool is_utf8(std::string_view text) {
  for (size_t at = 0; at < text.size();) {
    const auto first = static_cast<uint8_t>(text[at++]);
    const int length = std::countl_one(first);
    if (length == 0) continue;
    if (length == 1 || length > 4) return false;
    uint32_t point = first & (0x7F >> length);
    for (int i = 1; i < length; ++i, ++at) {
      if (at == text.size() || (text[at] & 0xC0) != 0x80) return false;
      point = point << 6 | (text[at] & 0x3F);
    }
    constexpr std::array<uint32_t, 3> least = {0x80, 0x800, 0x10000};
    if (point < least[length - 2] || point > 0x10FFFF || (point >= 0xD800 && point <= 0xDFFF)) return false;
  }
  return true;
}

std::string_view trim(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

std::string lower(std::string_view text) {
  std::string result(text);
  for (char& c : result) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return result;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (size_t at = text.find(from); at != std::string_view::npos; at = text.find(from)) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return result.append(text);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (size_t at = text.find(separator); at != std::string_view::npos; at = text.find(separator)) {
    add_part(parts, text.substr(0, at));
    text.remove_prefix(at + 1);
  }
  add_part(parts, text);
  return parts;
}

std::vector<std::string_view> split_words(std::string_view text) {
  std::vector<std::string_view> words;
  for (text = trim(text); !text.empty(); text = trim(text.substr(words.back().size()))) {
    add_part(words, {text.begin(), std::ranges::find_if(text, is_space)});
  }
  return words;
}

std::vector<std::string_view> split_lines(std::string_view text) {
  std::vector<std::string_view> lines;
  for_each_line(text, [&](std::string_view line, size_t /*number*/) { add_part(lines, line); });
  return lines;
}

std::string join(std::span<const std::string> parts, std::string_view separator) {
  std::string result;
  for (size_t i = 0; i < parts.size(); ++i) result.append(i == 0 ? "" : separator).append(parts[i]);
  return result;
}

std::string_view base_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string_view folder_name(std::string_view path) {
  const size_t slash = path.rfind('/');
  return path.substr(0, slash == std::string_view::npos ? 0 : slash);
}

std::string join_path(std::string_view folder, std::string_view name) {
  return text("{}{}{}", folder, folder.empty() || name.empty() ? "" : "/", name);
}

std::string normal_path(std::string_view path) {
  std::vector<std::string> parts;
  for (const std::string_view part : split(path, '/')) {
    if (part == ".." && !parts.empty() && parts.back() != "..") {
      parts.pop_back();
    } else if (!part.empty() && part != ".") {
      parts.emplace_back(part);
    }
  }
  return join(parts, "/");
}

std::string path_from_root(std::string_view path) {
  std::string normal = normal_path(path);
  while (normal == ".." || normal.starts_with("../")) normal.erase(0, 3);
  return normal;
}

std::optional<uint64_t> parse_number(std::string_view text) {
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

std::optional<std::string> in_units(std::string_view number, std::span<const uint64_t> units) {
  if (units.empty()) return std::string(number);
  std::optional<uint64_t> rest = parse_number(number);
  if (!rest) return std::nullopt;
  std::vector<std::string> parts;
  for (const uint64_t unit : units) {
    parts.push_back(std::to_string(*rest / unit));
    *rest %= unit;
  }
  return join(parts, ".");
}

std::optional<uint64_t> parse_size(std::string_view text) {
  static constexpr std::pair<std::string_view, double> units[] = {
      {"", 1},      {"b", 1},        {"kb", 1e3},     {"mb", 1e6},     {"gb", 1e9},
      {"tb", 1e12}, {"kib", 0x1p10}, {"mib", 0x1p20}, {"gib", 0x1p30}, {"tib", 0x1p40}};
  text = trim(text);
  if (text.empty() || !is_digit(text[0])) return std::nullopt;
  double amount = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), amount, std::chars_format::fixed);
  const std::string unit = lower(trim(text.substr(end - text.data())));
  for (const auto& [name, factor] : units) {
    if (error == std::errc() && unit == name && amount * factor < 0x1p63) return static_cast<uint64_t>(amount * factor);
  }
  return std::nullopt;
}

std::string format_size(uint64_t bytes) {
  if (bytes < 1024) return text("{} B", bytes);
  static constexpr std::array units = {"KiB", "MiB", "GiB", "TiB"};
  double amount = static_cast<double>(bytes) / 1024;
  size_t unit = 0;
  for (; amount >= 1024 && unit + 1 < units.size(); ++unit) amount /= 1024;
  return text("{:.1f} {}", amount, units[unit]);
}

int compare_naturally(std::string_view a, std::string_view b) {
  while (!a.empty() && !b.empty()) {
    if (is_digit(a[0]) && is_digit(b[0])) {
      const std::string_view x = take_number(a);
      const std::string_view y = take_number(b);
      if (x.size() != y.size()) return x.size() < y.size() ? -1 : 1;
      if (x != y) return x.compare(y);
    } else if (a[0] != b[0]) {
      return a.compare(b);
    } else {
      a.remove_prefix(1);
      b.remove_prefix(1);
    }
  }
  return a.compare(b);
}

std::string count_of(uint64_t count, std::string_view noun) {
  return text("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string samples_of(std::span<const std::string> items, size_t shown) {
  if (items.size() <= shown + 1) return join(items, ", ");
  return text("{} and {} more", join(items.first(shown), ", "), items.size() - shown);
}

std::string suggestion(std::string_view word, std::span<const std::string> candidates) {
  const std::string* best = nullptr;
  size_t least = std::max<size_t>(2, word.size() / 3) + 1;
  for (const std::string& candidate : candidates) {
    if (const size_t distance = edit_distance(lower(word), candidate); distance < least) {
      least = distance;
      best = &candidate;
    }
  }
  return best != nullptr ? text("; did you mean '{}'?", *best) : "";
}

}  // namespace wheelgate
