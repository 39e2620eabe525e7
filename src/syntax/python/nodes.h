#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "syntax/python/lexer.h"

namespace wheelgate::python {

inline bool is_among(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::contains(names, name);
}

// An index into Nodes. Zero stands for no node.
using NodeId = uint32_t;

enum class Kind : uint8_t {
  other,
  name,        // text
  attribute,   // the object; text is the attribute
  call,        // the function, then the arguments
  keyword,     // the value of an argument; text is its name
  subscript,   // the object and the index
  slice,       // the upper bound, if there is nothing else
  string,      // text, as written between the quotes
  joined,      // the strings and fields of an f-string, or adjacent strings
  number,      // text
  constant,    // `token` is None, True or False
  tuple,       // the elements
  list,        // the elements
  starred,     // the operand
  negation,    // the operand of `not`
  binary,      // two operands and `token`, which may be a comparison, `and` or `or`; kw_not stands for `not in`
  assignment,  // the targets, then the value; `token` is equals or augmented
};

struct Node {
  Kind kind = Kind::other;
  Token token = Token::end;
  bool is_parenthesized : 1 = false;
  bool is_conditional : 1 = false;  // evaluating the statement need not evaluate this
  bool is_annotation : 1 = false;
  bool is_stored : 1 = false;
  bool is_object : 1 = false;  // of an attribute, which is then the next node
  bool is_called : 1 = false;
  bool is_subscripted : 1 = false;
  bool is_changed : 1 = false;  // an item or attribute of it is assigned
  bool is_partial : 1 = false;  // a string with escapes, or a list whose later elements were dropped
  NodeId child = 0;
  NodeId sibling = 0;
  uint32_t size = 0;
  const char* start = nullptr;

  std::string_view text() const { return {start, size}; }
};

// The expressions of the one statement in hand. Each node comes after its children.
class Nodes {
 public:
  Node& operator[](NodeId id) { return nodes_[id]; }
  const Node& operator[](NodeId id) const { return nodes_[id]; }
  NodeId end() const { return end_; }

  [[gnu::always_inline]] NodeId add(Kind kind, std::string_view text, NodeId child = 0) {
    if (end_ == capacity_) [[unlikely]]
      grow();
    nodes_[end_] = {.kind = kind, .child = child, .size = static_cast<uint32_t>(text.size()), .start = text.data()};
    return end_++;
  }
  // For a node that has a place and no text.
  NodeId add(Kind kind, const char* place, NodeId child) { return add(kind, std::string_view(place, place), child); }
  void drop_from(NodeId first) { end_ = first; }
  void clear() { drop_from(1); }

  NodeId second_child(NodeId id) const { return nodes_[nodes_[id].child].sibling; }
  // The last part of a dotted name; empty for any other expression.
  std::string_view last_name(NodeId id) const {
    return nodes_[id].kind == Kind::name || nodes_[id].kind == Kind::attribute ? nodes_[id].text() : "";
  }
  bool is_name(NodeId id, std::string_view name) const {
    return nodes_[id].kind == Kind::name && nodes_[id].text() == name;
  }
  bool is_plain_string(NodeId id) const { return nodes_[id].kind == Kind::string && !nodes_[id].is_partial; }

  // The argument of a call that stands at `position`, or that has this keyword.
  NodeId argument(NodeId call, int position, std::string_view keyword = "") const {
    for (NodeId id = second_child(call); id != 0; id = nodes_[id].sibling, --position) {
      if (nodes_[id].kind == Kind::keyword && nodes_[id].text() == keyword) return nodes_[id].child;
      if (nodes_[id].kind != Kind::keyword && position == 0) return id;
    }
    return 0;
  }

 private:
  // Out of line, so that `add` stays small.
  [[gnu::noinline]] void grow() { nodes_.resize(capacity_ *= 2); }

  NodeId end_ = 1;
  NodeId capacity_ = 64;
  std::vector<Node> nodes_ = std::vector<Node>(capacity_);
};

// Links nodes as siblings.
struct Children {
  NodeId first = 0;
  NodeId last = 0;

  void add(Nodes& nodes, NodeId id) {
    (last == 0 ? first : nodes[last].sibling) = id;
    last = id;
  }
};

}  // namespace wheelgate::python
