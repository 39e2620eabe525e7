#include "policy/tables.h"

#include <algorithm>
#include <mutex>

#include "base/text.h"
#include "policy/embedded.h"
#include "policy/toml.h"

namespace wheelgate {
namespace {

struct Table {
  const EmbeddedFile* file = nullptr;
  std::once_flag parsed;
  Tree tree;

  Tree& get() {
    std::call_once(parsed, [this] { tree = parse_toml(file->text, text("rules/{}", file->name)); });
    return tree;
  }
};

bool is_word(std::string_view key) {
  return std::ranges::all_of(key, [](char c) { return is_alpha(c) || c == '-' || c == '_'; });
}

bool holds_rows(const Tree& table) {
  return !table.entries().empty() &&
         std::ranges::all_of(table.entries(), [](const Tree::Entry& row) { return row.second.is(Tree::Kind::table); });
}

// The keys that a row of `table` may have; none if its entries are not rows with named columns.
std::vector<std::string> columns_of(const Tree& table) {
  if (!holds_rows(table)) return {};
  std::vector<std::string> columns;
  bool is_any_shared = false;
  for (const auto& [name, row] : table.entries()) {
    for (const auto& [key, cell] : row.entries()) {
      if (!is_word(key)) return {};
      const bool is_known = std::ranges::contains(columns, key);
      is_any_shared |= is_known;
      if (!is_known) columns.push_back(key);
    }
  }
  return is_any_shared ? columns : std::vector<std::string>();
}

// A file's own keys are fixed, unless they name rows or versions.
std::vector<std::string> fixed_keys_of(const Tree& file) {
  std::vector<std::string> keys;
  for (const auto& [key, value] : file.entries()) keys.push_back(key);
  return columns_of(file).empty() && std::ranges::all_of(keys, is_word) ? keys : std::vector<std::string>();
}

// With no `known` keys, `changes` may have any.
Tree merged(const Tree& table, const Tree& changes, std::span<const std::string> known) {
  if (!known.empty()) expect_keys(changes, known);
  const std::vector<std::string> columns = columns_of(table);
  Tree result = table;
  for (const auto& [key, value] : changes.entries()) {
    const Tree& old = table[key];
    if (old && old.is(Tree::Kind::table) != value.is(Tree::Kind::table)) {
      reject(value, text("'{}' must be like the value that it replaces, at {}", key, old.origin));
    }
    for (const Tree& item : one_or_more(value)) {
      if (item.is(Tree::Kind::real)) reject(item, "put this number in quotes: TOML reads 3.10 as 3.1");
    }
    if (!columns.empty()) expect_keys(value, columns);
    result.set(key, old.is(Tree::Kind::table) ? merged(old, value, {}) : value);
  }
  return result;
}

}  // namespace

Tables load_tables(const Layers& layers) {
  auto tables = std::make_shared<std::map<std::string, Table, std::less<>>>();
  std::vector<std::string> names;
  for (const EmbeddedFile& file : embedded_files()) {
    if (folder_name(file.name) != "data") continue;
    const std::string_view name = base_name(file.name);
    (*tables)[names.emplace_back(name.substr(0, name.rfind('.')))].file = &file;
  }
  for (const auto& [name, changes] : layers.data) {
    expect_one_of(changes.front(), "table", name, names);
    Tree& table = tables->at(name).get();
    for (const Tree& change : changes) table = merged(table, change, fixed_keys_of(table));
  }
  return [tables](std::string_view name) -> const Tree& { return tables->at(std::string(name)).get(); };
}

}  // namespace wheelgate
