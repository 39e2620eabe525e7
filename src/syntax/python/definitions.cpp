// Functions and classes, with their decorators, parameters and annotations.

#include <algorithm>
#include <span>

#include "base/text.h"
#include "syntax/python/parser.h"

namespace wheelgate::python {

using enum Token;

void Parser::decorated(Indent indent) {
  while (accept(Token::at)) {
    const NodeId decorator = named_expression();
    // Before 3.9 a decorator was a dotted name, with at most one call at its end (PEP 614).
    NodeId id = nodes_[decorator].kind == Kind::call ? nodes_[decorator].child : decorator;
    while (nodes_[id].kind == Kind::attribute && !nodes_[id].is_parenthesized) id = nodes_[id].child;
    if (nodes_[id].kind != Kind::name || nodes_[id].is_parenthesized || nodes_[decorator].is_parenthesized)
      needs(9, "a decorator that is not a dotted name or a call of one");
    nodes_[decorator].is_called = true;
    record();
    expect(newline);
    if (!continues(indent)) refuse("a decorator is followed by no definition");
  }
  if (at(kw_class)) return class_definition(indent);
  const bool is_async = accept(kw_async);
  function(indent, is_async, true);
}

void Parser::function(Indent indent, bool is_async, bool is_decorated) {
  expect(kw_def);
  const std::string_view function_name = take_name();
  recorder_.bind(function_name);
  type_parameters();
  expect(left_paren);
  parameters(right_paren);
  if (accept(arrow)) annotation();
  record();
  const Scope outer = std::exchange(scope_, {.is_function = true, .is_async = is_async, .is_nested = true});
  const Flow::State before = recorder_.enter_function(is_async || is_decorated ? "" : function_name);
  block(indent);
  recorder_.leave_definition(before);
  scope_ = outer;
}

void Parser::class_definition(Indent indent) {
  advance();
  const std::string_view class_name = take_name();
  type_parameters();
  if (at(left_paren)) arguments(0);
  record();
  const Scope outer = std::exchange(scope_, {.is_nested = true});
  const Flow::State before = flow_.enter_class();
  block(indent);
  recorder_.leave_definition(before);
  recorder_.bind_class(class_name);
  scope_ = outer;
}

// Of a function up to its ")", or of a lambda up to its ":". The closing token is taken too.
void Parser::parameters(Token closer) {
  const size_t first = seen_.size();
  const auto parameter = [&](bool allows_star) {
    seen_.push_back(take_name());
    if (closer == colon) return;
    recorder_.add_parameter(seen_.back());
    if (accept(colon)) annotation(allows_star);
  };
  bool has_default = false;
  bool has_slash = false;
  bool has_star = false;
  bool needs_keyword = false;
  while (!at(closer)) {
    check_size();
    if (at(slash) && !has_slash && !has_star && seen_.size() > first) {
      needs(8, "a positional-only parameter");
      has_slash = accept(slash);
    } else if (!has_star && accept(star)) {
      has_star = true;
      needs_keyword = !at(name);
      if (at(name)) parameter(true);
    } else if (accept(double_star)) {
      parameter(false);
      accept(comma);
      break;
    } else {
      parameter(false);
      needs_keyword = false;
      if (!at(equals) && has_default && !has_star) refuse("a parameter with no default follows one with a default");
      has_default |= at(equals);
      if (accept(equals)) expression();
    }
    if (!accept(comma)) break;
  }
  if (needs_keyword) refuse("no named parameter follows a bare *");
  check_unique(first, "a parameter");
  expect(closer);
}

// Checks the names in `seen_` from `first` on, and forgets them.
void Parser::check_unique(size_t first, std::string_view what) {
  if (seen_.size() > first + 1) {
    const auto names = std::span(seen_).subspan(first);
    // Ordering by size first spares most comparisons of text.
    std::ranges::sort(names, [](auto a, auto b) { return a.size() != b.size() ? a.size() < b.size() : a < b; });
    if (const auto twice = std::ranges::adjacent_find(names); twice != names.end())
      reject(std::max(twice[0].data(), twice[1].data()), text("{} is named twice", what));
  }
  seen_.resize(first);
}

void Parser::annotation(bool allows_star) {
  const NodeId first = nodes_.end();
  if (allows_star && accept(star)) needs(11, "unpacking in the annotation of *args");
  expression();
  for (NodeId id = first; id < nodes_.end(); ++id) nodes_[id].is_annotation = true;
}

// Bounds and defaults are evaluated only when something asks for them.
void Parser::type_parameters() {
  if (!at(left_bracket)) return;
  needs(12, "a list of type parameters");
  advance();
  const NodeId first = nodes_.end();
  const size_t first_name = seen_.size();
  bool has_default = false;
  do {
    const bool is_tuple = accept(star);
    const bool is_variadic = is_tuple || accept(double_star);
    seen_.push_back(take_name());
    recorder_.bind_elsewhere(seen_.back());
    if (!is_variadic && accept(colon)) expression();
    if (has_default && !at(equals)) refuse("a type parameter with no default follows one with a default");
    if (accept(equals)) {
      needs(13, "a default for a type parameter");
      has_default = true;
      is_tuple ? star_or(&Parser::expression) : expression();
    }
  } while (accept(comma) && !at(right_bracket));
  check_unique(first_name, "a type parameter");
  expect(right_bracket);
  nodes_.drop_from(first);
}

}  // namespace wheelgate::python
