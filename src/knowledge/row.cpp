#include "knowledge/row.h"

#include "base/effort.h"
#include "base/error.h"

namespace wheelgate {

void reject_layout(const Tree& node, std::string_view message) try {
  reject(node, message);
} catch (const Error& error) {
  throw LayoutError(error.kind(), error.what());
}

void expect_layout(const Tree& table, std::span<const std::string> keys) try {
  expect_keys(table, keys);
} catch (const Error& error) {
  throw LayoutError(error.kind(), error.what());
}

void NameSet::add(const Tree& words) {
  for (const Tree& item : one_or_more(words)) {
    for (const std::string_view word : split_words(item.string())) {
      if (word.find_first_of("*?{") == std::string_view::npos && !word.starts_with("re:")) {
        names_.insert(word);
      } else {
        globs_.emplace_back(word);
      }
    }
  }
}

bool NameSet::contains(std::string_view name) const {
  spend((1 + globs_.size()) * (10 + name.size() / 16));
  return names_.contains(name) || find_match(globs_, name) != nullptr;
}

const Tree& Row::take(std::string_view key, bool is_table) {
  known_.emplace_back(key);
  const Tree& value = table_[key];
  if (value && value.is(Tree::Kind::table) != is_table)
    reject_layout(value, text("'{}.{}' must {}be a table", path_, key, is_table ? "" : "not "));
  return value;
}

const Tree& Row::operator[](std::string_view key) {
  const Tree& value = take(key, false);
  for (const Tree& item : one_or_more(value)) {
    if (item.is(Tree::Kind::real)) reject_layout(item, "put this number in quotes: TOML reads 3.10 as 3.1");
  }
  return value;
}

std::string Row::string(std::string_view key, std::string_view usual) {
  const Tree& value = (*this)[key];
  return value ? value.scalar() : std::string(usual);
}

std::vector<std::string_view> Row::words(std::string_view key) {
  std::vector<std::string_view> all;
  for (const Tree& item : one_or_more((*this)[key])) all.append_range(split_words(item.string()));
  return all;
}

NameSet Row::names(std::string_view key) {
  NameSet set;
  set.add((*this)[key]);
  return set;
}

std::vector<Pattern> Row::patterns(std::string_view key, GlobMode mode) {
  std::vector<Pattern> all;
  for (const Tree& item : one_or_more((*this)[key])) {
    const std::string& source = item.string();
    try {
      // To parse the built-in expressions would slow every start. A test parses them.
      const bool is_trusted = source.starts_with("re:") && item.origin.starts_with("rules/data/");
      all.push_back(is_trusted ? Pattern::unchecked(source) : Pattern(source, mode));
    } catch (const Error& error) {
      reject(item, error.what());
    }
  }
  return all;
}

uint64_t Row::number(std::string_view key) {
  const std::optional<uint64_t> value = parse_number(string(key, "0"));
  if (!value) reject(table_[key], text("'{}' is not a whole number", string(key)));
  return *value;
}

uint64_t Row::size(std::string_view key) {
  const std::optional<uint64_t> value = parse_size(string(key, "0"));
  if (!value) reject(table_[key], text("'{}' is not a size, such as \"500 MiB\"", string(key)));
  return *value;
}

bool Row::flag(std::string_view key, bool usual) { return (*this)[key] ? table_[key].boolean() : usual; }

void Row::table(std::string_view key, const std::function<void(Row&)>& decode) {
  Row inner(take(key, true), text("{}.{}", path_, key));
  decode(inner);
  inner.finish();
}

void Row::each_key(const Visitor& visit) {
  for (const auto& [key, value] : table_.entries()) visit(*this, key);
}

void Row::each_key(std::string_view key, const Visitor& visit) {
  table(key, [&](Row& inner) { inner.each_key(visit); });
}

void Row::each_table(const Visitor& visit) {
  each_key([&](Row& self, const std::string& key) { self.table(key, [&](Row& inner) { visit(inner, key); }); });
}

void Row::each_table(std::string_view key, const Visitor& visit) {
  table(key, [&](Row& inner) { inner.each_table(visit); });
}

void Row::each_builtin_table(const Visitor& visit) {
  each_key([&](Row& self, const std::string& key) {
    if (table_[key].origin.starts_with("rules/data/")) self.table(key, [&](Row& inner) { visit(inner, key); });
  });
}

}  // namespace wheelgate
