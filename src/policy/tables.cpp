#include "policy/tables.h"

#include <algorithm>
#include <array>
#include <mutex>

#include "base/pattern.h"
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
    std::call_once(parsed, [this] { tree = file->document(); });
    return tree;
  }
};

// The tables to which a rule file may add keys of its own. All others take only those that the program reads.
bool is_open(const std::string& path) {
  static const Filter open({"binaries/machines",
                            "classifiers/deprecated",
                            "contents/leftover",
                            "core-metadata/fields",
                            "early-exports",
                            "gpu/generic",
                            "gpu/component/*/floors",
                            "import-names/provides",
                            "libraries/*",
                            "manylinux/*",
                            "manylinux/*/*/{forbidden,versions,versions/*}",
                            "musl",
                            "numpy/*",
                            "pypi/platforms",
                            "python-modules/*",
                            "secrets/token",
                            "stable-abi",
                            "system-libraries/symbols",
                            "systems",
                            "systems/*/versions"},
                           GlobMode::path);
  return open.matches(path);
}

// A place in a data file, and the built-in values that show what belongs there: for a row, all the rows.
struct Place {
  std::string path;
  std::vector<const Tree*> models;

  std::vector<std::string> keys() const {
    std::vector<std::string> keys;
    for (const Tree* model : models) {
      for (const auto& [key, value] : model->entries()) {
        if (!std::ranges::contains(keys, key)) keys.push_back(key);
      }
    }
    return keys;
  }

  Place at(const std::string& key) const {
    Place inner{text("{}/{}", path, key)};
    const auto is_row = [](const Tree::Entry& entry) { return entry.second.is(Tree::Kind::table); };
    for (const Tree* model : models) {
      const bool are_alike = is_open(path) || std::ranges::all_of(model->entries(), is_row);
      for (const auto& [name, value] : model->entries()) {
        if (are_alike || name == key) inner.models.push_back(&value);
      }
    }
    return inner;
  }

  Place items() const {
    Place inner{path + "/*"};
    for (const Tree* model : models) {
      for (const Tree& item : one_or_more(*model)) inner.models.push_back(&item);
    }
    return inner;
  }
};

// Any family of symbol versions may be named, but one that is all but a known one would set no limit.
void check_families(const Tree& versions, const Place& place) {
  std::vector<std::string> known = place.keys();
  known.emplace_back("GLIBC");
  for (const auto& [family, version] : versions.entries()) {
    if (std::ranges::contains(known, family)) continue;
    for (const std::string& other : known) {
      if (suggestion(family, std::array{lower(other)}).empty()) continue;
      reject(version, text("unknown family '{}'; did you mean '{}'?", family, other));
    }
  }
}

void check(const Tree& change, const Place& place) {
  if (change.is(Tree::Kind::real)) reject(change, "put this number in quotes: TOML reads 3.10 as 3.1");
  const bool is_table = change.is(Tree::Kind::table);
  if (place.models.empty() ? is_table : is_table != place.models.front()->is(Tree::Kind::table)) {
    reject(change, text("'{}' must {}be a table", replace_all(place.path, "/", "."), is_table ? "not " : ""));
  }
  if (change.is(Tree::Kind::list)) {
    const Place items = place.items();
    for (const Tree& item : change.items()) check(item, items);
  }
  if (!is_table) return;
  // These are queries, whose `where` is checked as a rule's is.
  if (place.path == "overview/diff/*")
    return expect_keys(change, std::array<std::string, 4>{"title", "fact", "files", "where"});
  if (!is_open(place.path)) expect_keys(change, place.keys());
  if (place.path.starts_with("systems/") && place.path.ends_with("/versions")) check_families(change, place);
  for (const auto& [key, value] : change.entries()) check(value, place.at(key));
}

Tree merged(const Tree& table, const Tree& changes) {
  Tree result = table;
  for (const auto& [key, value] : changes.entries()) {
    result.set(key, table[key].is(Tree::Kind::table) ? merged(table[key], value) : value);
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
    for (const Tree& change : changes) check(change, {name, {&table}});
    for (const Tree& change : changes) table = merged(table, change);
  }
  return [tables](std::string_view name) -> const Tree& { return tables->at(std::string(name)).get(); };
}

}  // namespace wheelgate
