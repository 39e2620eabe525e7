#pragma once

#include <functional>
#include <unordered_set>

#include "base/error.h"
#include "base/pattern.h"
#include "base/tree.h"
#include "model/dotted_version.h"

namespace wheelgate {

// A key that does not belong in a table, or a table where a value belongs. It keeps a rule file from opening. A value
// that is only of no use, such as a size of "", stops the rules that need its table.
struct LayoutError : Error {
  using Error::Error;
};

[[noreturn]] void reject_layout(const Tree& node, std::string_view message);
void expect_layout(const Tree& table, std::span<const std::string> keys);

// Names and globs, as a table lists them: in one string of words, or a list of those.
class NameSet {
 public:
  // `words` must outlive the set.
  void add(const Tree& words);
  bool contains(std::string_view name) const;

 private:
  std::unordered_set<std::string_view> names_;
  std::vector<Pattern> globs_;
};

// A TOML table while it is decoded into a struct. Decoding is also the validation: a value of the wrong kind, or a key
// that the decoder never asks for, is a `usage` Error with its file and line. An absent key gives an empty value.
class Row {
 public:
  Row(const Tree& table, std::string path) : table_(table), path_(std::move(path)) {}

  // Any value but a table.
  const Tree& operator[](std::string_view key);
  std::string string(std::string_view key, std::string_view usual = "");
  std::vector<std::string> strings(std::string_view key) { return (*this)[key].strings(); }
  // The views point into the table.
  std::vector<std::string_view> words(std::string_view key);
  NameSet names(std::string_view key);
  std::vector<Pattern> patterns(std::string_view key, GlobMode mode = GlobMode::text);
  std::vector<Pattern> paths(std::string_view key) { return patterns(key, GlobMode::path); }
  uint64_t number(std::string_view key);
  uint64_t size(std::string_view key);
  bool flag(std::string_view key, bool usual = false);
  DottedVersion version(std::string_view key) { return DottedVersion(string(key)); }

  // Decodes the table under `key`.
  void table(std::string_view key, const std::function<void(Row&)>& decode);
  // For a table whose keys are data. `visit` gets this row, or the one under `key`, and each of its keys.
  using Visitor = std::function<void(Row&, const std::string& key)>;
  void each_key(const Visitor& visit);
  void each_key(std::string_view key, const Visitor& visit);
  // For a table of tables. `visit` gets each of them, with its key.
  void each_table(const Visitor& visit);
  void each_table(std::string_view key, const Visitor& visit);
  // The same, where a rule file may change the rows and cannot add any.
  void each_builtin_table(const Visitor& visit);

  const Tree& tree() const { return table_; }
  // Rejects the keys that were not asked for.
  void finish() const { expect_layout(table_, known_); }

 private:
  const Tree& take(std::string_view key, bool is_table);

  const Tree& table_;
  std::string path_;
  std::vector<std::string> known_;
};

}  // namespace wheelgate
