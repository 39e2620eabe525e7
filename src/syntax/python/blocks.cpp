// Indentation, and the statements that steer control: if, while, for, try and with.

#include "syntax/python/parser.h"

namespace wheelgate::python {

using enum Token;

// Whether the line in hand belongs to the block with this indentation.
bool Parser::continues(Indent indent) const {
  if (at(end) || lexer_.indent.columns < indent.columns) return false;
  if (lexer_.indent.columns > indent.columns) refuse("the indentation matches no open block");
  if (lexer_.indent.characters != indent.characters) refuse("the indentation mixes tabs and spaces");
  return true;
}

void Parser::statements(Indent indent) {
  while (continues(indent)) statement();
}

void Parser::indented(Indent outer, void (Parser::*body)(Indent)) {
  constexpr int deepest_indent = 100;  // MAXINDENT in CPython's tokenizer
  expect(newline);
  if (at(end) || lexer_.indent.columns <= outer.columns) refuse("an indented block is missing");
  if (lexer_.indent.characters <= outer.characters) refuse("the indentation mixes tabs and spaces");
  if (++indents_ >= deepest_indent) refuse("blocks are nested 100 deep");
  (this->*body)(lexer_.indent);
  --indents_;
}

// From the colon on.
void Parser::block(Indent outer) {
  allows_future_ = is_first_statement_ = false;
  expect(colon);
  ++blocks_;
  at(newline) ? indented(outer, &Parser::statements) : simple_statements();
  --blocks_;
}

bool Parser::accept_clause(Token keyword, Indent indent) { return at(keyword) && continues(indent) && accept(keyword); }

void Parser::statement() {
  const Indent indent = lexer_.indent;
  if (at(kw_async)) {
    const Token next = peek();
    if (next != kw_def && next != kw_for && next != kw_with) unexpected();
    if (next != kw_def && !scope_.is_async) refuse("'async for' or 'async with' is outside an async function");
    advance();
    if (next == kw_def) return function(indent, true, false);
  }
  // clang-format off
  switch (lexer_.token) {
    case kw_if: return if_statement(indent);
    case kw_while: case kw_for: return loop(indent);
    case kw_try: return try_statement(indent);
    case kw_with: return with_statement(indent);
    case kw_def: return function(indent, false, false);
    case kw_class: return class_definition(indent);
    case Token::at: return decorated(indent);
    default: return at_word("match") && is_match_statement() ? match_statement(indent) : simple_statements();
  }
  // clang-format on
}

Truth Parser::condition() {
  const Truth truth = recorder_.truth_of(named_expression());
  record();
  return truth;
}

void Parser::if_statement(Indent indent) {
  Flow::Branches branches = flow_.begin_branches();
  advance();
  do {
    flow_.enter_branch(branches, condition());
    block(indent);
    flow_.leave_branch(branches);
  } while (accept_clause(kw_elif, indent));
  if (accept_clause(kw_else, indent)) block(indent);
  flow_.end_branches(branches);
}

void Parser::loop(Indent indent) {
  Truth truth = Truth::unknown();
  if (accept(kw_while)) {
    truth = condition();
  } else {
    advance();
    target_list();
    expect(kw_in);
    needs_for_bare_star(expression_list(), 9);
    record();
  }
  const Scope outer = scope_;
  const Flow::State before = flow_.enter_loop(truth);
  scope_.in_loop = true;
  scope_.in_finally = false;
  block(indent);
  scope_ = outer;
  if (accept_clause(kw_else, indent)) {
    flow_.end_loop(before);
    flow_.enter_loop(Truth::unknown());
    block(indent);
  }
  flow_.end_loop(before);
}

// What follows `except`, up to the colon. Zero if nothing does.
NodeId Parser::handler_types(bool is_group) {
  if (at(colon) && !is_group) return 0;
  const NodeId first = expression();
  if (at(comma)) {
    needs(14, "'except' with a comma and no parentheses");
    Children types{first, first};
    while (accept(comma) && at_expression()) types.add(nodes_, expression());
    return add(Kind::tuple, first);
  }
  if (accept(kw_as)) recorder_.bind(take_name());
  return first;
}

void Parser::try_statement(Indent indent) {
  advance();
  Flow::Attempt attempt = flow_.enter_try();
  block(indent);
  flow_.leave_try(attempt);
  int handlers = 0;
  int groups = 0;
  for (bool was_bare = false; accept_clause(kw_except, indent);) {
    if (was_bare) refuse("a bare 'except' is not the last one");
    if (at(star)) needs(11, "except*");
    const bool is_group = accept(star);
    groups += is_group ? 1 : 0;
    if (++handlers != groups && groups > 0) refuse("a try statement has both 'except' and 'except*'");
    const NodeId types = handler_types(is_group);
    was_bare = types == 0;
    flow_.enter_handler(attempt, caught_by(nodes_, types));
    make_conditional(1);
    record();
    block(indent);
    flow_.leave_handler(attempt);
  }
  flow_.enter_else(attempt);
  if (handlers > 0 && accept_clause(kw_else, indent)) block(indent);
  flow_.end_try(attempt);
  if (accept_clause(kw_finally, indent)) {
    const Flow::State after = flow_.enter_finally(attempt);
    const bool was_in_finally = std::exchange(scope_.in_finally, true);
    block(indent);
    scope_.in_finally = was_in_finally;
    flow_.end_finally(after);
  } else if (handlers == 0) {
    refuse("a try statement has neither 'except' nor 'finally'");
  }
}

// Whether the "(" after `with` encloses items with `as`, and not an expression.
bool Parser::has_parenthesized_items() {
  const Lexer start = lexer_;
  bool has_target = false;
  int depth = 0;
  do {
    depth += at(left_paren) ? 1 : at(right_paren) ? -1 : 0;
    has_target |= at(kw_as);
    skip_token();
  } while (depth > 0 && !has_target && !at(end));
  lexer_ = start;
  return has_target;
}

void Parser::with_statement(Indent indent) {
  advance();
  const bool is_bracketed = at(left_paren) && has_parenthesized_items();
  // The documentation says 3.10, but the parser of 3.9 already accepts this.
  if (is_bracketed) needs(9, "'with' items in parentheses");
  if (is_bracketed) advance();
  bool may_suppress = false;
  do {
    const NodeId manager = expression();
    may_suppress |= may_suppress_errors(nodes_, manager);
    if (accept(kw_as)) make_target(primary());
  } while (accept(comma) && !(is_bracketed && at(right_paren)));
  if (is_bracketed) expect(right_paren);
  record();
  if (!may_suppress) return block(indent);
  Flow::Attempt attempt = flow_.enter_try();
  block(indent);
  flow_.end_suppression(attempt);
}

}  // namespace wheelgate::python
