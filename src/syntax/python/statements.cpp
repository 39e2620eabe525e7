// The statements that have no block.

#include <algorithm>

#include "base/text.h"
#include "syntax/python/parser.h"

namespace wheelgate::python {

using enum Token;

void Parser::simple_statements() {
  do {
    simple_statement();
  } while (accept(semicolon) && !at(newline));
  expect(newline);
}

void Parser::simple_statement() {
  const bool may_be_docstring = std::exchange(is_first_statement_, false) && (at(string) || at(left_paren));
  if (!may_be_docstring && !at(kw_from)) allows_future_ = false;
  if (at(kw_import)) return import_statement(false);
  if (at(kw_from)) return from_statement(false);
  if (at(name) && soft_keyword_statement()) return;
  flow_.note_statement(lexer_.start);
  if (at_expression() || at(kw_yield)) return expression_statement();
  if (accept(kw_pass)) return;
  if (accept(kw_del)) {
    make_target(expression_list(), false);
    // Deleting binds nothing and supplies nothing.
    nodes_.clear();
  } else if (accept(kw_assert)) {
    const Truth truth = recorder_.truth_of(expression());
    const NodeId message = nodes_.end();
    if (accept(comma)) expression();
    make_conditional(message);
    record();
    flow_.require(truth);
  } else if (at(kw_global) || at(kw_nonlocal)) {
    const bool is_global = at(kw_global);
    if (!is_global && !scope_.is_nested) refuse("'nonlocal' is outside a function");
    do {
      advance();
      const std::string_view variable = take_name();
      if (is_global) recorder_.declare_global(variable);
    } while (at(comma));
  } else {
    jump_statement();
  }
}

void Parser::jump_statement() {
  if (accept(kw_raise)) {
    if (at_expression()) {
      expression();
      if (accept(kw_from)) expression();
    }
    // The statement fails whatever its expressions do.
    make_conditional(1);
    record();
    flow_.raise();
  } else if (at(kw_return)) {
    if (!scope_.is_function) refuse("'return' is outside a function");
    advance();
    if (at_expression()) needs_for_bare_star(expression_list(), 8);
    record();
    flow_.leave_function();
  } else if (at(kw_break) || at(kw_continue)) {
    if (!scope_.in_loop) refuse(text("'{}' is outside a loop", lexer_.text()));
    if (at(kw_continue) && scope_.in_finally) needs(8, "'continue' in a 'finally' clause");
    advance();
    flow_.leave_loop();
  } else {
    unexpected();
  }
}

// `type` and `lazy` are keywords only where a name could not stand.
bool Parser::soft_keyword_statement() {
  if (lexer_.text().size() != 4) return false;
  if (at_word("type") && peek() == name) {
    needs(12, "a type statement");
    advance();
    recorder_.bind(take_name());
    type_parameters();
    expect(equals);
    expression();
    nodes_.clear();
    return true;
  }
  if (!at_word("lazy") || (peek() != kw_import && peek() != kw_from)) return false;
  if (scope_.is_nested || flow_.is_in_try()) refuse("a lazy import is inside a function, a class or a try statement");
  needs(15, "a lazy import");
  advance();
  at(kw_import) ? import_statement(true) : from_statement(true);
  return true;
}

void Parser::expression_statement() {
  NodeId root = yield_or_list();
  if (at(equals)) {
    Children parts{root, root};
    while (accept(equals)) {
      make_target(parts.last);
      parts.add(nodes_, yield_or_list());
    }
    root = add(Kind::assignment, root);
    nodes_[root].token = equals;
  } else if (at(augmented) || at(colon)) {
    const Kind kind = nodes_[root].kind;
    if (kind == Kind::tuple || kind == Kind::list) refuse("only a single target can be annotated or updated");
    make_target(root);
    if (at(colon)) return annotated_assignment(root);
    advance();
    const NodeId value = yield_or_list();
    needs_for_bare_star(value, 9);
    nodes_[root].sibling = value;
    root = add(Kind::assignment, root);
    nodes_[root].token = augmented;
  } else if (at_expression() && (nodes_.is_name(root, "print") || nodes_.is_name(root, "exec"))) {
    refuse(text("'{}' without parentheses is Python 2", nodes_[root].text()));
  }
  record(root);
}

void Parser::annotated_assignment(NodeId target) {
  advance();
  const NodeId first = nodes_.end();
  annotation();
  // The annotation of a local variable is never evaluated.
  if (scope_.is_function) make_conditional(first);
  if (!at(equals) && !scope_.is_nested && nodes_[target].kind == Kind::name) {
    // An annotation alone binds nothing.
    nodes_[target].kind = Kind::other;
    nodes_[target].is_stored = false;
  }
  if (!accept(equals)) return record();
  const bool is_yield = at(kw_yield);
  const NodeId value = yield_or_list();
  if (is_yield || (nodes_[value].kind == Kind::tuple && !nodes_[value].is_parenthesized))
    needs(8, "a tuple or yield without parentheses in an annotated assignment");
  nodes_[target].sibling = value;
  const NodeId root = add(Kind::assignment, target);
  nodes_[root].token = equals;
  record(root);
}

std::string Parser::dotted_name() {
  std::string dotted(take_name());
  while (accept(dot)) dotted.append(".").append(take_name());
  return dotted;
}

void Parser::import_statement(bool is_lazy) {
  const uint32_t line = source_.line_of(lexer_.start);
  do {
    advance();
    const std::string_view top = lexer_.text();
    PythonImport import{.module = dotted_name(), .line = line, .is_guarded = blocks_ > 0};
    const std::string_view alias = accept(kw_as) ? take_name() : "";
    if (!alias.empty()) import.aliases.emplace_back(alias);
    recorder_.bind_import(alias.empty() ? top : alias, alias.empty() ? std::string(top) : import.module, true);
    recorder_.add_import(std::move(import), is_lazy);
  } while (at(comma));
}

void Parser::from_statement(bool is_lazy) {
  PythonImport import{.line = source_.line_of(lexer_.start), .is_guarded = blocks_ > 0};
  for (advance(); at(dot) || at(ellipsis); advance()) import.module += lexer_.text();
  if (import.module.empty() || !at(kw_import)) import.module += dotted_name();
  expect(kw_import);
  if (at(star)) {
    if (scope_.is_nested || is_lazy) refuse("'import *' is lazy, or inside a function or a class");
    advance();
    import.names.emplace_back("*");
  } else {
    const bool is_bracketed = accept(left_paren);
    const std::string prefix = import.module.ends_with('.') ? import.module : import.module + '.';
    do {
      std::string_view bound = take_name();
      import.names.emplace_back(bound);
      if (accept(kw_as)) {
        import.aliases.resize(import.names.size());
        import.aliases.back() = bound = take_name();
      }
      recorder_.bind_import(bound, prefix + import.names.back(), false);
    } while (accept(comma) && !(is_bracketed && at(right_paren)));
    if (is_bracketed) expect(right_paren);
  }
  check_future(import);
  recorder_.add_import(std::move(import), is_lazy);
}

void Parser::check_future(const PythonImport& import) {
  static constexpr std::string_view features[] = {
      "annotations", "absolute_import", "barry_as_FLUFL", "division",         "generator_stop",
      "generators",  "nested_scopes",   "print_function", "unicode_literals", "with_statement"};
  if (import.module != "__future__") {
    allows_future_ = false;
    return;
  }
  if (!allows_future_) refuse("an import from __future__ is not at the start of the file");
  for (const std::string& feature : import.names) {
    if (!std::ranges::contains(features, feature)) refuse("__future__ has no such feature");
    if (feature != "annotations") continue;
    needs(7, "from __future__ import annotations");
    recorder_.postpone_annotations();
  }
}

}  // namespace wheelgate::python
