// The match statement (PEP 634). The functions that return a bool say whether the pattern matches everything.

#include "syntax/python/parser.h"

namespace wheelgate::python {

using enum Token;

// No other statement that starts with a name ends its line with a colon.
bool Parser::is_match_statement() {
  if (peek() >= end) return false;
  const Lexer start = lexer_;
  bool ends_in_colon = false;
  for (; !at(newline) && !at(end); skip_token()) ends_in_colon = at(colon);
  lexer_ = start;
  return ends_in_colon;
}

void Parser::match_statement(Indent indent) {
  needs(10, "a match statement");
  advance();
  const NodeId subject = star_or(&Parser::named_expression);
  if (nodes_[subject].kind == Kind::starred && !at(comma)) unexpected();
  elements(Kind::tuple, subject, colon);
  record();
  expect(colon);
  indented(indent, &Parser::cases);
}

void Parser::cases(Indent indent) {
  Flow::Branches branches = flow_.begin_branches();
  for (bool matches_all = false; continues(indent);) {
    if (!at_word("case")) unexpected();
    if (matches_all) refuse("a case follows one that matches everything");
    advance();
    if (at(colon) || at(kw_if)) unexpected();
    flow_.enter_branch(branches, Truth::unknown());
    matches_all = pattern_sequence(colon) && !at(kw_if);
    if (accept(kw_if)) named_expression();
    record();
    block(indent);
    flow_.leave_branch(branches);
  }
  flow_.end_branches(branches);
}

// Up to the closing token. Without square brackets, one pattern with no comma is that pattern and no sequence.
bool Parser::pattern_sequence(Token closer) {
  bool is_sequence = closer == right_bracket;
  bool matches_all = false;
  int stars = 0;
  while (!at(closer) && !at(kw_if)) {
    if (accept(star)) {
      capture();
      ++stars;
    } else {
      matches_all = pattern();
    }
    if (!accept(comma)) break;
    is_sequence = true;
  }
  if (stars > (is_sequence ? 1 : 0)) refuse("a starred pattern stands alone or twice");
  return matches_all && !is_sequence;
}

void Parser::capture() { recorder_.bind(take_name()); }

bool Parser::pattern() {
  bool matches_all = closed_pattern();
  while (accept(pipe)) {
    if (matches_all) refuse("an alternative follows a pattern that matches everything");
    matches_all = closed_pattern();
  }
  if (accept(kw_as)) {
    if (at_word("_")) unexpected();
    capture();
  }
  return matches_all;
}

bool Parser::literal_pattern() {
  if (at(string)) return strings() != 0;
  if (accept(kw_none) || accept(kw_true) || accept(kw_false)) return true;
  if (!at(number) && !at(minus) && !at(plus)) return false;
  if (at(plus)) needs(15, "a plus sign in a pattern");
  if (!at(number)) advance();
  const auto is_imaginary = [&] { return (lexer_.text().back() | 0x20) == 'j'; };
  const bool is_real = at(number) && !is_imaginary();
  expect(number);
  if (is_real && (accept(plus) || accept(minus))) {
    if (!at(number) || !is_imaginary()) unexpected();
    advance();
  }
  return true;
}

bool Parser::closed_pattern() {
  if (literal_pattern()) return false;
  if (at(left_paren) || at(left_bracket)) {
    const Token closer = at(left_paren) ? right_paren : right_bracket;
    advance();
    const bool matches_all = pattern_sequence(closer);
    expect(closer);
    return matches_all;
  }
  if (at(left_brace)) {
    mapping_pattern();
    return false;
  }
  if (at(name) && peek() != dot && peek() != left_paren) {
    capture();
    return true;
  }
  dotted_name();
  if (at(left_paren)) class_pattern();
  return false;
}

void Parser::mapping_pattern() {
  advance();
  while (!at(right_brace)) {
    if (accept(double_star)) {
      if (at_word("_")) unexpected();
      capture();
      accept(comma);
      break;
    }
    if (!literal_pattern() && !dotted_name().contains('.')) refuse("the key of a mapping pattern is a plain name");
    expect(colon);
    pattern();
    if (!accept(comma)) break;
  }
  expect(right_brace);
}

void Parser::class_pattern() {
  const size_t first = seen_.size();
  advance();
  while (!at(right_paren)) {
    if (at(name) && peek() == equals) {
      seen_.push_back(take_name());
      advance();
    } else if (seen_.size() > first) {
      refuse("a positional pattern follows a keyword pattern");
    }
    pattern();
    if (!accept(comma)) break;
  }
  check_unique(first, "an attribute of a class pattern");
  expect(right_paren);
}

}  // namespace wheelgate::python
