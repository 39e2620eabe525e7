// A node is its kind as a byte, and its line as a field. Then a scalar has its text as a field; a list has its items,
// and a table its values, each followed by its key as a field, and both end in a mark. A field ends in 0xFF, which no
// UTF-8 text holds.

#include "policy/packed_tree.h"

#include <charconv>

namespace wheelgate {
namespace {

constexpr char end_mark = '\xFF';

std::string_view take_field(std::string_view& rest) {
  const std::string_view field = rest.substr(0, rest.find(end_mark));
  rest.remove_prefix(field.size() + 1);
  return field;
}

Tree scalar_of(Tree::Kind kind, std::string_view field) {
  if (kind == Tree::Kind::boolean) return field == "true";
  if (kind != Tree::Kind::integer) return {std::string(field), kind};
  int64_t number = 0;
  std::from_chars(field.data(), field.data() + field.size(), number);
  return number;
}

Tree take_node(std::string_view& rest, const std::string& prefix) {
  const auto kind = static_cast<Tree::Kind>(rest.front());
  const std::string_view line = take_field(rest).substr(1);
  const bool is_list = kind == Tree::Kind::list;
  const bool is_scalar = !is_list && kind != Tree::Kind::table;
  Tree node = is_scalar ? scalar_of(kind, take_field(rest)) : is_list ? Tree::list() : Tree::table();
  node.origin.reserve(prefix.size() + line.size());
  node.origin.append(prefix).append(line);
  if (is_scalar) return node;
  while (rest.front() != end_mark) {
    Tree child = take_node(rest, prefix);
    if (is_list) {
      node.push(std::move(child));
    } else {
      node.add(std::string(take_field(rest)), std::move(child));
    }
  }
  rest.remove_prefix(1);
  return node;
}

}  // namespace

std::string pack_tree(const Tree& tree) {
  std::string packed = static_cast<char>(tree.kind()) + tree.origin.substr(tree.origin.rfind(':') + 1) + end_mark;
  if (tree.is(Tree::Kind::list)) {
    for (const Tree& item : tree.items()) packed += pack_tree(item);
  } else if (tree.is(Tree::Kind::table)) {
    for (const auto& [key, value] : tree.entries()) packed += pack_tree(value) + key + end_mark;
  } else {
    packed += tree.scalar();
  }
  return packed + end_mark;
}

Tree unpack_tree(std::string_view packed, const std::string& file) { return take_node(packed, file + ":"); }

}  // namespace wheelgate
