#pragma once

// A recursive-descent parser for Python 3.6 to 3.15. It accepts the union of their grammars, and notes each construct
// that only newer versions have. It also makes most of the checks that CPython's compiler makes after parsing.
//
// No tree of the file is built. The expressions of one statement become Nodes, the Recorder takes from them what the
// summary needs, and the next statement uses the same memory. For
//
//     if sys.version_info >= (3, 11):
//         import tomllib
//
// the parser builds the seven nodes of the condition, the recorder turns them into "true on 3.11 and later", and the
// import is recorded with that guard.
//
// One token of lookahead decides everything but `match`, which is a keyword only if its line ends in a colon, and
// `with (`. For those two, a copy of the lexer reads ahead once.

#include <string_view>
#include <vector>

#include "base/limits.h"
#include "syntax/python/hints.h"
#include "syntax/python/lexer.h"
#include "syntax/python/nodes.h"
#include "syntax/python/recorder.h"

namespace wheelgate::python {

class Parser {
 public:
  Parser(Source& source, Nodes& nodes, Recorder& recorder, Hints& hints, PythonSummary& summary);

  // Fills the summary's `fault` and `constructs`. After a fault it goes on with the next top-level statement.
  void parse_file();

 private:
  // What the statements around the current one allow.
  struct Scope {
    bool is_function = false;
    bool is_async = false;
    bool is_nested = false;  // in a function or a class
    bool in_loop = false;
    bool in_finally = false;
  };

  // Bounds the recursion that no bracket bounds, as in `lambda: lambda: ...`.
  class Descent {
   public:
    explicit Descent(Parser& parser) : depth_(parser.depth_) {
      if (++depth_ > parser.deepest_) too_deep();
    }
    ~Descent() { --depth_; }

   private:
    [[noreturn]] static void too_deep();
    uint64_t& depth_;
  };

  // Tokens, in parser.cpp.
  bool at(Token token) const { return lexer_.token == token; }
  bool at_word(std::string_view word) const { return at(Token::name) && lexer_.text() == word; }
  bool at_expression() const { return lexer_.token < Token::end; }
  bool at_comprehension() const { return at(Token::kw_for) || at(Token::kw_async); }
  void advance() {
    lexer_.next();
    if (hints_.is_active() && at(Token::name)) hints_.note_name(lexer_.text());
  }
  bool accept(Token token) {
    if (!at(token)) return false;
    advance();
    return true;
  }
  void expect(Token token) {
    if (!accept(token)) unexpected();
  }
  std::string_view take_name() {
    const std::string_view word = lexer_.text();
    expect(Token::name);
    return word;
  }
  Token peek() const;
  void skip_token();
  [[noreturn]] void unexpected() const;
  [[noreturn]] void refuse(std::string_view message) const { reject(lexer_.start, message); }
  void needs(int minor, std::string_view construct);
  NodeId add(Kind kind, NodeId child = 0) { return nodes_.add(kind, lexer_.start, child); }
  NodeId add_binary(Token token, NodeId left, NodeId right);
  void make_conditional(NodeId first);
  void check_size() const {
    if (const size_t count = nodes_.end() + seen_.size(); count > 1 << 16) [[unlikely]]
      enforce(Limit::text_size, count * sizeof(Node), "one statement of a Python file");
  }
  void record(NodeId root = 0);

  // expressions.cpp
  NodeId expression();
  NodeId named_expression();
  NodeId star_or(NodeId (Parser::*element)());
  NodeId expression_list();
  NodeId yield_or_list();
  NodeId operation(int lowest);
  NodeId bitwise_or();
  NodeId operand(int lowest);
  NodeId primary();
  NodeId atom();
  NodeId lambda();
  NodeId target_list();
  void make_target(NodeId id, bool allows_star = true);
  void needs_for_bare_star(NodeId id, int minor);

  // brackets.cpp
  NodeId parenthesized();
  NodeId list_display();
  NodeId brace_display();
  NodeId elements(Kind kind, NodeId first, Token closer);
  NodeId comprehension(NodeId first, NodeId element, bool is_generator);
  NodeId arguments(NodeId function);
  NodeId subscript(NodeId object);
  NodeId slice();

  // strings.cpp
  NodeId strings();
  void formatted_string(Children& parts);
  NodeId field(Quoting string, int depth);

  // statements.cpp
  void simple_statements();
  void simple_statement();
  void expression_statement();
  void annotated_assignment(NodeId target);
  void jump_statement();
  void import_statement(bool is_lazy);
  void from_statement(bool is_lazy);
  void check_future(const PythonImport& import);
  std::string dotted_name();
  bool soft_keyword_statement();

  // blocks.cpp
  void statements(Indent indent);
  void statement();
  void block(Indent outer);
  void indented(Indent outer, void (Parser::*body)(Indent));
  bool continues(Indent indent) const;
  bool accept_clause(Token keyword, Indent indent);
  Truth condition();
  void if_statement(Indent indent);
  void loop(Indent indent);
  void try_statement(Indent indent);
  NodeId handler_types(bool is_group);
  void with_statement(Indent indent);
  bool has_parenthesized_items();

  // definitions.cpp
  void decorated(Indent indent);
  void function(Indent indent, bool is_async, bool is_decorated);
  void class_definition(Indent indent);
  void parameters(Token closer);
  void annotation(bool allows_star = false);
  void type_parameters();
  void check_unique(size_t first, std::string_view what);

  // patterns.cpp
  bool is_match_statement();
  void match_statement(Indent indent);
  void cases(Indent indent);
  bool pattern();
  bool closed_pattern();
  bool pattern_sequence(Token closer);
  void mapping_pattern();
  void class_pattern();
  bool literal_pattern();
  void capture();

  Source& source_;
  Nodes& nodes_;
  Recorder& recorder_;
  Flow& flow_;
  Hints& hints_;
  PythonSummary& summary_;
  Lexer lexer_;
  Scope scope_;
  uint64_t depth_ = 0;
  uint64_t deepest_;
  int indents_ = 0;
  int blocks_ = 0;  // the compound statements around this one
  bool allows_future_ = true;
  bool is_first_statement_ = true;
  const char* stray_await_ =
      nullptr;  // outside an async function; valid if a generator expression turns out to hold it
  std::vector<std::string_view> seen_;  // the parameters or keywords of the open brackets
};

}  // namespace wheelgate::python
