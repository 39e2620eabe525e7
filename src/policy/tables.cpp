#include "policy/tables.h"

#include <algorithm>

#include "base/text.h"
#include "policy/embedded.h"

namespace wheelgate {
namespace {

Tree merged(const Tree& table, const Tree& changes) {
  Tree result = table;
  for (const auto& [key, value] : changes.entries()) {
    const bool are_tables = table[key].is(Tree::Kind::table) && value.is(Tree::Kind::table);
    result.set(key, are_tables ? merged(table[key], value) : value);
  }
  return result;
}

}  // namespace

std::shared_ptr<const Knowledge> load_tables(const Layers& layers) {
  auto knowledge = std::make_shared<const Knowledge>([data = layers.data](std::string_view name) {
    Tree table = std::ranges::find(embedded_files(), text("data/{}.toml", name), &EmbeddedFile::name)->document();
    if (const auto changes = data.find(name); changes != data.end()) {
      for (const Tree& change : changes->second) table = merged(table, change);
    }
    return table;
  });
  for (const auto& [name, changes] : layers.data) {
    expect_one_of(changes.front(), "table", name, Knowledge::names());
    knowledge->validate(name);
  }
  return knowledge;
}

}  // namespace wheelgate
