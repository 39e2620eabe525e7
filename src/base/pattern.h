#pragma once

#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace wheelgate {

// In a path, `*` and `?` stop at `/` and `**` does not.
enum class GlobMode { text, path };

// A whole-value glob (`*`, `?`, `{a,b}`, `\` to escape), or `re:` and an RE2 search. Cheap to copy, safe to share
// between threads, and linear in the length of the value, which need not be UTF-8.
class Pattern {
 public:
  // Throws a `usage` Error that says what is wrong with `source`.
  explicit Pattern(std::string_view source, GlobMode mode = GlobMode::text);
  // For a source that is known to be valid. An expression is then not even parsed until a value holds its needle.
  static Pattern unchecked(std::string_view source);

  const std::string& source() const;
  bool matches(std::string_view value) const;
  // Text that every matching value holds; empty if there is none.
  const std::string& needle() const;
  // The number of capture groups of a regular expression; 0 for a glob.
  int group_count() const;
  // Each match in `value`: the whole of it, then its capture groups. A group that took no part has no data.
  std::vector<std::vector<std::string_view>> find_all(std::string_view value) const;
  // The capture groups of each match in `value`.
  std::vector<std::vector<std::string>> captures(std::string_view value) const;

 private:
  struct Compiled;
  explicit Pattern(std::shared_ptr<const Compiled> compiled) : compiled_(std::move(compiled)) {}

  std::shared_ptr<const Compiled> compiled_;
};

// The first pattern that matches, or null.
const Pattern* find_match(std::span<const Pattern> patterns, std::string_view value);

// Patterns of which those with a leading `!` exclude. With no other kind, all that is not excluded is in.
class Filter {
 public:
  Filter() = default;
  Filter(std::initializer_list<std::string_view> sources, GlobMode mode);

  void add(std::string_view source, GlobMode mode);
  bool matches(std::string_view value) const;
  bool excludes(std::string_view value) const { return find_match(excluded_, value) != nullptr; }
  const std::vector<Pattern>& included() const { return included_; }

 private:
  std::vector<Pattern> included_;
  std::vector<Pattern> excluded_;
};

}  // namespace wheelgate
