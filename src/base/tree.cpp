#include "base/tree.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/error.h"
#include "base/text.h"

namespace wheelgate {

Tree::Tree(std::string value, Kind kind) : kind_(kind), text_(std::move(value)) {}
Tree::Tree(const std::vector<std::string>& values) : kind_(Kind::list), items_(values.begin(), values.end()) {}
Tree::Tree(const Tree&) = default;
Tree::Tree(Tree&&) noexcept = default;
Tree& Tree::operator=(const Tree&) = default;
Tree& Tree::operator=(Tree&&) noexcept = default;
Tree::~Tree() = default;

Tree Tree::list() { return {"", Kind::list}; }

Tree Tree::list_of(Tree item) {
  Tree result = list();
  result.push(std::move(item));
  return result;
}

Tree Tree::table(std::initializer_list<Entry> entries) {
  Tree tree("", Kind::table);
  tree.entries_ = entries;
  return tree;
}

void Tree::expect(Kind kind) const {
  static constexpr std::array names = {"nothing",  "true or false", "a whole number", "a decimal number",
                                       "a string", "a date",        "a list",         "a table"};
  if (kind_ == kind) return;
  malformed("{}{}expected {}, found {}", origin, origin.empty() ? "" : ": ", names[std::to_underlying(kind)],
            names[std::to_underlying(kind_)]);
}

bool Tree::boolean() const {
  expect(Kind::boolean);
  return number_ != 0;
}

int64_t Tree::integer() const {
  expect(Kind::integer);
  return number_;
}

const std::string& Tree::string() const {
  expect(Kind::string);
  return text_;
}

std::string Tree::scalar() const {
  if (is(Kind::boolean)) return boolean() ? "true" : "false";
  if (is(Kind::integer)) return std::to_string(number_);
  return is(Kind::real) || is(Kind::date) ? text_ : string();
}

std::vector<std::string> Tree::strings() const {
  if (is(Kind::string)) return {text_};
  std::vector<std::string> result;
  for (const Tree& item : items()) result.push_back(item.string());
  return result;
}

const std::vector<Tree>& Tree::items() const {
  if (*this) expect(Kind::list);
  return items_;
}

const std::vector<Tree::Entry>& Tree::entries() const {
  if (*this) expect(Kind::table);
  return entries_;
}

const Tree& Tree::operator[](std::string_view key) const {
  static const Tree absent;
  const auto found = std::ranges::find(entries(), key, &Entry::first);
  return found == entries_.end() ? absent : found->second;
}

void Tree::push(Tree item) {
  expect(Kind::list);
  items_.push_back(std::move(item));
}

void Tree::add(std::string key, Tree value) {
  expect(Kind::table);
  entries_.emplace_back(std::move(key), std::move(value));
}

void Tree::set(std::string_view key, Tree value) {
  const auto found = std::ranges::find(entries_, key, &Entry::first);
  if (found == entries_.end()) {
    add(std::string(key), std::move(value));
  } else {
    found->second = std::move(value);
  }
}

std::span<const Tree> one_or_more(const Tree& node) {
  return !node || node.is(Tree::Kind::list) ? std::span(node.items()) : std::span(&node, 1);
}

void reject(const Tree& node, std::string_view message) {
  fail(ErrorKind::usage, "{}{}{}", node.origin, node.origin.empty() ? "" : ": ", message);
}

void expect_one_of(const Tree& node, std::string_view what, std::string_view word, std::span<const std::string> known) {
  if (std::ranges::contains(known, word)) return;
  std::string hint = suggestion(word, known);
  if (hint.empty() && known.size() <= 16) hint = "; expected one of " + join(known, ", ");
  reject(node, text("unknown {} '{}'{}", what, word, hint));
}

void expect_keys(const Tree& table, std::span<const std::string> known, std::string_view what) {
  for (const auto& [key, value] : table.entries()) expect_one_of(value, what, key, known);
}

}  // namespace wheelgate
