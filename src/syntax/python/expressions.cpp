// Operators, by precedence climbing, and the targets of assignments.

#include <array>

#include "syntax/python/parser.h"

namespace wheelgate::python {
namespace {

using enum Token;

enum Level : uint8_t {
  none,
  or_level,
  and_level,
  not_level,
  comparison,
  bit_or,
  bit_xor,
  bit_and,
  shifts,
  sum,
  term,
  sign
};

constexpr auto operator_levels = [] {
  std::array<Level, 256> table{};
  const auto set = [&](Level level, std::initializer_list<Token> tokens) {
    for (const Token token : tokens) table[static_cast<size_t>(token)] = level;
  };
  set(or_level, {kw_or});
  set(and_level, {kw_and});
  set(comparison, {less, less_equal, greater, greater_equal, equal, not_equal, kw_in, kw_not, kw_is});
  set(bit_or, {pipe});
  set(bit_xor, {caret});
  set(bit_and, {ampersand});
  set(shifts, {shift});
  set(sum, {plus, minus});
  set(term, {star, slash, double_slash, percent, at});
  set(sign, {double_star});
  return table;
}();

}  // namespace

NodeId Parser::expression() {
  const Descent descent(*this);
  if (at(kw_lambda)) return lambda();
  const NodeId first = nodes_.end();
  const NodeId value = operation(or_level);
  if (!at(kw_if)) return value;
  while (accept(kw_if)) {
    operation(or_level);
    expect(kw_else);
    at(kw_lambda) ? lambda() : operation(or_level);
  }
  make_conditional(first);
  return add(Kind::other);
}

NodeId Parser::named_expression() {
  const NodeId target = expression();
  if (!at(walrus)) return target;
  if (nodes_[target].kind != Kind::name || nodes_[target].is_parenthesized) refuse("only a name can stand before ':='");
  needs(8, "the operator :=");
  make_target(target);
  advance();
  expression();
  const NodeId id = add(Kind::other);
  nodes_[id].token = walrus;
  return id;
}

NodeId Parser::star_or(NodeId (Parser::*element)()) {
  return accept(star) ? add(Kind::starred, bitwise_or()) : (this->*element)();
}

// One expression, or a tuple without parentheses.
NodeId Parser::expression_list() {
  const NodeId first = star_or(&Parser::expression);
  if (!at(comma)) {
    if (nodes_[first].kind == Kind::starred) refuse("a starred expression stands alone");
    return first;
  }
  Children items{first, first};
  while (accept(comma) && at_expression()) items.add(nodes_, star_or(&Parser::expression));
  return add(Kind::tuple, first);
}

void Parser::needs_for_bare_star(NodeId id, int minor) {
  if (nodes_[id].kind != Kind::tuple || nodes_[id].is_parenthesized) return;
  for (NodeId item = nodes_[id].child; item != 0; item = nodes_[item].sibling) {
    if (nodes_[item].kind != Kind::starred) continue;
    needs(minor, minor == 8 ? "unpacking without parentheses after return or yield" : "unpacking without parentheses");
  }
}

NodeId Parser::yield_or_list() {
  if (!at(kw_yield)) return expression_list();
  if (!scope_.is_function) refuse("'yield' is outside a function");
  flow_.note_yield();
  advance();
  if (at(kw_from) && scope_.is_async) refuse("'yield from' is inside an async function");
  if (accept(kw_from)) {
    expression();
  } else if (at_expression()) {
    needs_for_bare_star(expression_list(), 8);
  }
  return add(Kind::other);
}

NodeId Parser::bitwise_or() { return operation(bit_or); }

// The operators that bind at least as tightly as `lowest`.
NodeId Parser::operation(int lowest) {
  NodeId left = operand(lowest);
  for (Level previous = none, level = none; (level = operator_levels[static_cast<size_t>(lexer_.token)]) >= lowest;
       previous = level) {
    const Descent descent(*this);
    const Token token = lexer_.token;
    advance();
    if (token == kw_not) expect(kw_in);
    if (token == kw_is) accept(kw_not);
    const NodeId first = nodes_.end();
    // `**` groups to the right, and may be followed by a sign.
    const NodeId right = operation(level == sign ? sign : level + 1);
    if (level <= and_level) make_conditional(first);
    const bool is_chain = level == comparison && previous == comparison;
    left = is_chain ? add(Kind::other) : add_binary(token, left, right);
  }
  return left;
}

NodeId Parser::operand(int lowest) {
  if (at(name)) [[likely]]
    return primary();
  const Descent descent(*this);
  if (lowest <= not_level && accept(kw_not)) return add(Kind::negation, operation(not_level));
  if (accept(minus) || accept(plus) || accept(tilde)) return add(Kind::other, operation(sign));
  if (!at(kw_await)) return primary();
  if (!scope_.is_async && stray_await_ == nullptr) stray_await_ = lexer_.start;
  if (peek() >= end || peek() == star) unexpected();
  advance();
  return add(Kind::other, primary());
}

NodeId Parser::primary() {
  NodeId id = at(name) ? nodes_.add(Kind::name, take_name()) : atom();
  while (true) {
    check_size();
    if (accept(dot)) {
      nodes_[id].is_object = true;
      id = nodes_.add(Kind::attribute, take_name(), id);
    } else if (at(left_paren)) {
      id = arguments(id);
    } else if (at(left_bracket)) {
      id = subscript(id);
    } else {
      return id;
    }
  }
}

NodeId Parser::atom() {
  const auto leaf = [&](Kind kind) {
    const NodeId id = nodes_.add(kind, lexer_.text());
    nodes_[id].token = lexer_.token;
    advance();
    return id;
  };
  // clang-format off
  switch (lexer_.token) {
    case number: return leaf(Kind::number);
    case kw_none: case kw_true: case kw_false: return leaf(Kind::constant);
    case ellipsis: return leaf(Kind::other);
    case string: case string_start: return strings();
    case left_paren: return parenthesized();
    case left_bracket: return list_display();
    case left_brace: return brace_display();
    default: unexpected();
  }
  // clang-format on
}

NodeId Parser::lambda() {
  const NodeId first = nodes_.end();
  advance();
  parameters(colon);
  const Scope outer = std::exchange(scope_, {.is_function = true, .is_nested = true});
  expression();
  scope_ = outer;
  make_conditional(first);
  return add(Kind::other);
}

// What stands between `for` and `in`.
NodeId Parser::target_list() {
  Children items;
  bool is_tuple = false;
  do {
    items.add(nodes_, star_or(&Parser::primary));
    is_tuple |= at(comma);
  } while (accept(comma) && !at(kw_in));
  const NodeId id = is_tuple ? add(Kind::tuple, items.first) : items.first;
  make_target(id);
  return id;
}

void Parser::make_target(NodeId id, bool allows_star) {
  Node& node = nodes_[id];
  node.is_stored = true;
  if (node.kind == Kind::name) {
    if (node.text() == "__debug__" && allows_star) refuse("__debug__ cannot be assigned to");
  } else if (node.kind == Kind::attribute || node.kind == Kind::subscript) {
    nodes_[node.child].is_changed = true;
  } else if (node.kind == Kind::tuple || node.kind == Kind::list) {
    int stars = 0;
    for (NodeId item = node.child; item != 0; item = nodes_[item].sibling) {
      const bool is_starred = allows_star && nodes_[item].kind == Kind::starred;
      if (is_starred && ++stars > 1) refuse("an assignment has two starred targets");
      make_target(is_starred ? nodes_[item].child : item, allows_star);
    }
  } else {
    refuse("this kind of expression cannot be assigned to or deleted");
  }
}

}  // namespace wheelgate::python
