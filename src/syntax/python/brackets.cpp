// What stands in brackets: displays, comprehensions, arguments and subscripts.

#include "syntax/python/parser.h"

namespace wheelgate::python {
namespace {

using enum Token;

// A table of data may be one statement of millions of elements. Those after this many nodes are checked and dropped.
constexpr NodeId most_kept = 1 << 15;

bool is_bare_walrus(const Node& node) { return node.token == walrus && !node.is_parenthesized; }

}  // namespace

// The rest of a tuple, list or set, after its first element.
NodeId Parser::elements(Kind kind, NodeId first, Token closer) {
  Children items{first, first};
  bool is_partial = false;
  while (accept(comma) && !at(closer)) {
    const NodeId start = nodes_.end();
    const NodeId item = star_or(&Parser::named_expression);
    if (closer == right_brace && is_bare_walrus(nodes_[item])) needs(9, ":= without parentheses in a set");
    is_partial |= start > most_kept;
    is_partial ? nodes_.drop_from(start) : items.add(nodes_, item);
  }
  const NodeId id = add(kind, first);
  nodes_[id].is_partial = is_partial;
  return id;
}

NodeId Parser::parenthesized() {
  const NodeId first = nodes_.end();
  advance();
  NodeId id = at(right_paren) ? add(Kind::tuple) : at(kw_yield) ? yield_or_list() : 0;
  if (id == 0) {
    const char* const earlier_await = stray_await_;
    id = star_or(&Parser::named_expression);
    if (at_comprehension()) {
      id = comprehension(first, id, true);
      stray_await_ = earlier_await;
    } else if (at(comma)) {
      id = elements(Kind::tuple, id, right_paren);
    } else if (nodes_[id].kind == Kind::starred) {
      reject(lexer_.start, "a starred expression stands alone", 9);
    }
  }
  expect(right_paren);
  nodes_[id].is_parenthesized = true;
  return id;
}

NodeId Parser::list_display() {
  const NodeId first = nodes_.end();
  advance();
  if (accept(right_bracket)) return add(Kind::list);
  NodeId id = star_or(&Parser::named_expression);
  id = at_comprehension() ? comprehension(first, id, false) : elements(Kind::list, id, right_bracket);
  expect(right_bracket);
  return id;
}

NodeId Parser::brace_display() {
  const NodeId first = nodes_.end();
  advance();
  if (accept(right_brace)) return add(Kind::other);
  const bool is_unpacking = accept(double_star);
  const NodeId key = is_unpacking ? add(Kind::starred, bitwise_or()) : star_or(&Parser::named_expression);
  const bool is_plain = nodes_[key].kind != Kind::starred && !is_bare_walrus(nodes_[key]);
  const bool has_value = is_plain && accept(colon);
  if (has_value) expression();
  if (is_bare_walrus(nodes_[key])) needs(9, ":= without parentheses in a set");
  if (at_comprehension()) {
    comprehension(first, key, false);
  } else if (!has_value && !is_unpacking) {
    const NodeId set = elements(Kind::other, key, right_brace);
    expect(right_brace);
    return set;
  } else {
    while (accept(comma) && !at(right_brace)) {
      const NodeId start = nodes_.end();
      if (accept(double_star)) {
        bitwise_or();
      } else {
        expression();
        expect(colon);
        expression();
      }
      if (start > most_kept) nodes_.drop_from(start);
    }
  }
  expect(right_brace);
  return add(Kind::other);
}

// The clauses after the element, whose nodes start at `first`.
NodeId Parser::comprehension(NodeId first, NodeId element, bool is_generator) {
  constexpr int or_level = 1;
  if (nodes_[element].kind == Kind::starred) needs(15, "unpacking in a comprehension");
  // The first iterable is the only part that is surely evaluated.
  NodeId after_iterable = 0;
  while (at_comprehension()) {
    if (at(kw_async) && !scope_.is_async && !is_generator && stray_await_ == nullptr) stray_await_ = lexer_.start;
    accept(kw_async);
    expect(kw_for);
    target_list();
    expect(kw_in);
    if (after_iterable == 0) make_conditional(first);
    operation(or_level);
    if (after_iterable == 0) after_iterable = nodes_.end();
    while (accept(kw_if)) operation(or_level);
  }
  make_conditional(after_iterable);
  return add(Kind::other);
}

// `function` is zero for the bases of a class.
NodeId Parser::arguments(NodeId function) {
  Children items{function, function};
  if (function != 0) nodes_[function].is_called = true;
  const size_t first_keyword = seen_.size();
  bool has_mapping = false;
  const char* const start = lexer_.start;
  advance();
  for (bool is_first = true; !at(right_paren); is_first = false) {
    const NodeId first = nodes_.end();
    const char* const earlier_await = stray_await_;
    NodeId item = 0;
    if (at(star) || at(double_star)) {
      if (at(star) && has_mapping) refuse("an argument with * follows one with **");
      has_mapping |= at(double_star);
      advance();
      item = add(Kind::starred, expression());
    } else if (item = named_expression(); at(equals)) {
      if (nodes_[item].kind != Kind::name) refuse("only a name can be the keyword of an argument");
      if (nodes_[item].is_parenthesized) reject(lexer_.start, "the keyword of an argument is in parentheses", 8);
      const std::string_view keyword = nodes_[item].text();
      seen_.push_back(keyword);
      nodes_.drop_from(item);
      advance();
      item = nodes_.add(Kind::keyword, keyword, expression());
    } else if (has_mapping || seen_.size() > first_keyword) {
      refuse("a positional argument follows a keyword argument");
    }
    if (at_comprehension() && nodes_[item].kind != Kind::keyword && !has_mapping) {
      item = comprehension(first, item, true);
      stray_await_ = earlier_await;
      if (!is_first || !at(right_paren) || function == 0)
        reject(lexer_.start, "a generator expression needs parentheses of its own", is_first ? 7 : 0);
    }
    items.add(nodes_, item);
    if (!accept(comma)) break;
  }
  check_unique(first_keyword, "a keyword argument");
  expect(right_paren);
  return nodes_.add(function == 0 ? Kind::other : Kind::call, start, items.first);
}

NodeId Parser::subscript(NodeId object) {
  nodes_[object].is_subscripted = true;
  const char* const start = lexer_.start;
  advance();
  NodeId index = slice();
  if (at(comma)) {
    Children items{index, index};
    while (accept(comma) && !at(right_bracket)) items.add(nodes_, slice());
    index = add(Kind::tuple, index);
  }
  expect(right_bracket);
  nodes_[object].sibling = index;
  return nodes_.add(Kind::subscript, start, object);
}

NodeId Parser::slice() {
  if (at(star)) needs(11, "unpacking in a subscript");
  if (accept(star)) return add(Kind::starred, expression());
  const NodeId lower = at(colon) ? 0 : named_expression();
  if (is_bare_walrus(nodes_[lower])) {
    needs(10, ":= without parentheses in a subscript");
    return lower;
  }
  if (!accept(colon)) return lower;
  const NodeId upper = at_expression() ? expression() : 0;
  const bool has_step = accept(colon);
  if (has_step && at_expression()) expression();
  check_size();
  return add(Kind::slice, has_step || (lower != 0 && nodes_[lower].text() != "0") ? 0 : upper);
}

}  // namespace wheelgate::python
