#include "syntax/python/parser.h"

#include <algorithm>

#include "base/limits.h"
#include "base/text.h"

namespace wheelgate::python {

using enum Token;

Parser::Parser(Source& source, Nodes& nodes, Recorder& recorder, Hints& hints, PythonSummary& summary)
    : source_(source),
      nodes_(nodes),
      recorder_(recorder),
      flow_(recorder.flow()),
      hints_(hints),
      summary_(summary),
      lexer_(source),
      // Each of the 200 brackets that Python allows may take two steps.
      deepest_(3 * value_of(Limit::nesting)) {}

void Parser::parse_file() {
  // A fault can cost a pass over the rest of the file, as when a string is never closed.
  constexpr int most_faults = 20;
  for (int faults = 0; faults < most_faults; ++faults) {
    try {
      advance();
      statements({});
      return;
    } catch (const SyntaxError& error) {
      if (!summary_.fault || (faults == 0 && summary_.fault->valid_before > error.valid_before))
        summary_.fault = {source_.line_of(error.place), error.message, error.valid_before};
    }
    lexer_.skip_to_top_level();
    nodes_.clear();
    recorder_.return_to_top_level();
    scope_ = {};
    indents_ = blocks_ = 0;
    stray_await_ = nullptr;
  }
}

void Parser::Descent::too_deep() { exceed(Limit::nesting, "the nesting of a Python expression"); }

Token Parser::peek() const {
  Lexer ahead = lexer_;
  ahead.next();
  return ahead.token;
}

// For reading ahead. Only the parser can find the end of an f-string.
void Parser::skip_token() {
  if (!at(string_start)) return advance();
  const NodeId first = nodes_.end();
  strings();
  nodes_.drop_from(first);
}

void Parser::unexpected() const {
  if (at(kw_async) || at(kw_await))
    reject(lexer_.start, text("'{}' has been a keyword since Python 3.7", lexer_.text()), 7);
  if (at(newline) || at(end)) refuse("the statement is not complete");
  const std::string_view rest(lexer_.start, 7);
  if (rest == "<<<<<<<" || rest == "=======" || rest == ">>>>>>>") refuse("a merge conflict's marker was left in");
  // Names, numbers and strings are not quoted, as the text of a broken file could be anything, a credential included.
  if (at(name)) refuse("invalid syntax at a name");
  if (at(number)) refuse("invalid syntax at a number");
  refuse(at(string) || at(string_start) ? "invalid syntax at a string" : text("invalid syntax at '{}'", lexer_.text()));
}

void Parser::needs(int minor, std::string_view construct) {
  if (!std::ranges::contains(summary_.constructs, construct, &PythonConstruct::name))
    summary_.constructs.push_back({construct, minor, source_.line_of(lexer_.start)});
}

NodeId Parser::add_binary(Token token, NodeId left, NodeId right) {
  nodes_[left].sibling = right;
  const NodeId id = nodes_.add(Kind::binary, nodes_[left].start, left);
  nodes_[id].token = token;
  return id;
}

void Parser::make_conditional(NodeId first) {
  for (NodeId id = first; id < nodes_.end(); ++id) nodes_[id].is_conditional = true;
}

void Parser::record(NodeId root) {
  if (stray_await_ != nullptr) reject(stray_await_, "'await' or 'async for' is outside an async function", 7);
  recorder_.evaluate(root);
  nodes_.clear();
}

}  // namespace wheelgate::python
