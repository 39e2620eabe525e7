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

// Tables are open to new keys, so a typo can only be told by how near it is to a key that exists.
void reject_near_miss(const Tree& table, const std::string& key, const Tree& value) {
  std::vector<std::string> keys;
  for (const auto& [known, entry] : table.entries()) keys.push_back(known);
  const auto is_word = [](char c) { return is_alpha(c) || c == '-' || c == '_'; };
  if (!std::ranges::all_of(key, is_word)) return;
  if (const std::string hint = suggestion(key, keys); !hint.empty())
    reject(value, text("unknown key '{}'{}", key, hint));
}

Tree merged(const Tree& table, const Tree& changes, bool is_top) {
  Tree result = table;
  for (const auto& [key, value] : changes.entries()) {
    const Tree& old = table[key];
    if (!old && is_top) reject_near_miss(table, key, value);
    if (old && old.is(Tree::Kind::table) != value.is(Tree::Kind::table)) {
      reject(value, text("'{}' must be like the value that it replaces, at {}", key, old.origin));
    }
    result.set(key, old.is(Tree::Kind::table) ? merged(old, value, false) : value);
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
    for (const Tree& change : changes) table = merged(table, change, true);
  }
  return [tables](std::string_view name) -> const Tree& { return tables->at(std::string(name)).get(); };
}

}  // namespace wheelgate
