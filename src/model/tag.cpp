#include "model/tag.h"

#include <algorithm>
#include <set>

#include "base/limits.h"
#include "base/text.h"
#include "model/cursor.h"
#include "model/version.h"

namespace wheelgate {
namespace {

// No file name is longer.
constexpr size_t longest_tag = 255;

// Empty if a part is.
std::vector<std::string> split_set(std::string_view set) {
  std::vector<std::string> tags;
  for (const std::string_view tag : split(set, '.')) {
    if (tag.empty()) return {};
    tags.push_back(lower(tag));
  }
  return tags;
}

bool is_variant_label(std::string_view label) {
  return !label.empty() && lower(label) == label &&
         std::ranges::all_of(label, [](char c) { return is_word(c) || c == '.'; });
}

bool starts_with_digit(std::string_view part) { return !part.empty() && is_digit(part.front()); }

}  // namespace

std::optional<WheelName> parse_wheel_name(std::string_view file) {
  if (!file.ends_with(".whl")) return std::nullopt;
  const auto parts = split(file.substr(0, file.size() - 4), '-');
  if (parts.size() < 5 || parts.size() > 7) return std::nullopt;
  // Of six parts, the third is a build tag or else the last is a variant label.
  const bool has_build = parts.size() == 7 || (parts.size() == 6 && !parse_python_tag(split(parts[2], '.').front()));
  const size_t first = has_build ? 3 : 2;
  WheelName name{.name = std::string(parts[0]),
                 .version = std::string(parts[1]),
                 .build = std::string(has_build ? parts[2] : ""),
                 .pythons = split_set(parts[first]),
                 .abis = split_set(parts[first + 1]),
                 .platforms = split_set(parts[first + 2])};
  if (parts.size() > first + 3) {
    if (!is_variant_label(parts.back())) return std::nullopt;
    name.variant = parts.back();
  }
  if (name.pythons.empty() || name.abis.empty() || name.platforms.empty()) return std::nullopt;
  if (has_build && name.build.empty()) return std::nullopt;
  return name;
}

std::optional<std::string> wheel_name_fault(std::string_view file) {
  const auto name = parse_wheel_name(file);
  if (!name) return "it is not of the form name-version[-build]-python-abi-platform.whl";
  const bool is_escaped = std::ranges::all_of(name->name, [](char c) { return is_word(c) || c == '.'; });
  if (name->name.empty() || name->name.contains("__") || !is_escaped)
    return text("'{}' is not a project's name", name->name);
  if (!parse_version(name->version)) return text("'{}' is not a version", name->version);
  if (!name->build.empty() && !starts_with_digit(name->build)) {
    return text("the build tag '{}' does not start with a digit", name->build);
  }
  for (const std::string& python : name->pythons) {
    if (starts_with_digit(python) || !std::ranges::all_of(python, is_word))
      return text("'{}' is not a Python tag", python);
  }
  return std::nullopt;
}

std::optional<SdistName> parse_sdist_name(std::string_view file) {
  for (const std::string_view suffix : {".tar.gz", ".zip"}) {
    if (!file.ends_with(suffix)) continue;
    const std::string_view stem = file.substr(0, file.size() - suffix.size());
    const size_t hyphen = stem.rfind('-');
    if (hyphen == 0 || hyphen == std::string_view::npos || !parse_version(stem.substr(hyphen + 1))) break;
    return SdistName{std::string(stem.substr(0, hyphen)), std::string(stem.substr(hyphen + 1))};
  }
  return std::nullopt;
}

std::vector<Tag> expand_tags(const std::vector<std::string>& pythons, const std::vector<std::string>& abis,
                             const std::vector<std::string>& platforms) {
  enforce(Limit::terms, pythons.size() * abis.size() * platforms.size(), "the number of tags in a tag set");
  std::set<Tag> tags;
  for (const std::string& python : pythons) {
    for (const std::string& abi : abis) {
      for (const std::string& platform : platforms) tags.insert({python, abi, platform});
    }
  }
  return {tags.begin(), tags.end()};
}

std::vector<Tag> expand_tags(std::string_view compressed) {
  const auto parts = split(compressed, '-');
  if (parts.size() != 3 || compressed.size() > longest_tag) return {};
  return expand_tags(split_set(parts[0]), split_set(parts[1]), split_set(parts[2]));
}

std::string to_string(const Tag& tag) { return text("{}-{}-{}", tag.python, tag.abi, tag.platform); }

AbiTag parse_abi_tag(std::string_view tag) {
  if (tag == "none") return {};
  if (tag.starts_with("abi3")) return {AbiTag::Kind::stable, tag == "abi3t"};
  const std::string flags = tag.starts_with("cp") ? parse_python_tag(tag).value_or(PythonTag()).flags : "";
  return {AbiTag::Kind::exact, flags.contains('t'), flags.contains('d')};
}

std::optional<PythonTag> only_python(const Tag& tag) {
  std::optional<PythonTag> python = parse_python_tag(tag.python);
  const AbiTag abi = parse_abi_tag(tag.abi);
  if (!python || !python->minor || python->implementation == "py" || abi.kind == AbiTag::Kind::stable)
    return std::nullopt;
  python->flags = abi.is_free_threaded ? "t" : "";
  return python;
}

std::optional<PythonTag> parse_python_tag(std::string_view tag) {
  Cursor cursor{tag};
  const std::string_view implementation = cursor.take_while(is_alpha);
  const std::string_view digits = cursor.take_while(is_digit);
  if (implementation.empty() || digits.empty() || digits.size() > 4) return std::nullopt;
  PythonTag parsed{
      .implementation = std::string(implementation), .major = digits[0] - '0', .flags = std::string(cursor.rest)};
  if (const auto minor = parse_number(digits.substr(1))) parsed.minor = static_cast<int>(*minor);
  return parsed;
}

}  // namespace wheelgate
