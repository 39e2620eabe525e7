#pragma once

// Helpers for ASCII text. None depends on the locale.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/base.h>

namespace wheelgate {

inline constexpr size_t npos = std::string_view::npos;

std::string format_arguments(fmt::string_view format, fmt::format_args args);

// fmt::format, without the cost of compiling its header into every file.
template <typename... Args>
std::string text(fmt::format_string<Args...> format, Args&&... args) {
  return format_arguments(format, fmt::make_format_args(args...));
}

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_alpha(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
constexpr bool is_alnum(char c) { return is_digit(c) || is_alpha(c); }
constexpr bool is_hex(char c) { return is_digit(c) || (c >= 'a' && c <= 'f') || (c >= 'A' && c <= 'F'); }
constexpr bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

// As strict as Python: no overlong forms and no surrogates.
bool is_utf8(std::string_view text);

std::string_view trim(std::string_view text);
std::string lower(std::string_view text);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);

// Keeps empty parts.
std::vector<std::string_view> split(std::string_view text, char separator);
// The runs of characters between white space.
std::vector<std::string_view> split_words(std::string_view text);
// Lines without their LF or CRLF, and without a leading UTF-8 byte order mark.
std::vector<std::string_view> split_lines(std::string_view text);
std::string join(std::span<const std::string> parts, std::string_view separator);

// The parts of a path with `/` separators, after and before the last one.
std::string_view base_name(std::string_view path);
std::string_view folder_name(std::string_view path);
// "a" and "b" give "a/b". An empty side adds no slash.
std::string join_path(std::string_view folder, std::string_view name);
// The path without empty parts, "." and, where possible, "..".
std::string normal_path(std::string_view path);
// The same for a path that starts at a root, where ".." stays at the root.
std::string path_from_root(std::string_view path);

// Decimal digits and nothing else.
std::optional<uint64_t> parse_number(std::string_view text);
// With units 10000, 100 and 1, 21903 is "2.19.3". What is no number gives nothing.
std::optional<std::string> in_units(std::string_view number, std::span<const uint64_t> units);
// "850 MiB", "1.5GB", "4096". KB, MB and GB are decimal; KiB, MiB and GiB binary.
std::optional<uint64_t> parse_size(std::string_view text);
std::string format_size(uint64_t bytes);

// Orders runs of digits by value, so that "2.9" < "2.10". Negative, zero or positive.
int compare_naturally(std::string_view a, std::string_view b);

// "1 file", "2 files".
std::string count_of(uint64_t count, std::string_view noun);
// "a, b and 11 more".
std::string samples_of(std::span<const std::string> items, size_t shown = 2);
// "; did you mean 'x'?" if a candidate is close to `word`, else nothing.
std::string suggestion(std::string_view word, std::span<const std::string> candidates);

}  // namespace wheelgate
