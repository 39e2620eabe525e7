#pragma once

// Follows control through a file, for all targets at once. For each statement it knows where the statement surely
// runs and where it may run. In
//
//     if sys.platform == "win32":
//         raise ImportError("not on Windows")
//     if fast:
//         import a
//     import b
//
// `import a` may run everywhere but on Windows and surely runs nowhere, while `import b` surely runs everywhere but on
// Windows. A `raise` under a condition that cannot be decided leaves what follows sure: if the next import fails, the
// file fails either way. A `return` under such a condition does not.

#include <string_view>
#include <vector>

#include "model/python_summary.h"
#include "syntax/python/nodes.h"

namespace wheelgate::python {

// The targets on which a condition surely holds, and those on which it may.
struct Truth {
  PythonTargets surely = 0;
  PythonTargets maybe = all_targets;

  static Truth unknown() { return {}; }
  static Truth exactly(PythonTargets targets) { return {targets, targets}; }
  Truth operator!() const { return {~maybe, ~surely}; }
  Truth operator&(Truth other) const { return {surely & other.surely, maybe & other.maybe}; }
  Truth operator|(Truth other) const { return {surely | other.surely, maybe | other.maybe}; }
};

// What an `except` clause catches, from least to most telling.
enum class Catch {
  interrupt,     // nothing that a fault in the package raises
  other_error,   // such as OSError: no failed import
  missing_name,  // NameError
  lookup,        // AttributeError, TypeError, or an exception that is not built in
  import_error,
};
Catch caught_by(const Nodes& nodes, NodeId types);
// Any context manager may swallow an exception, except a few that are known not to.
bool may_suppress_errors(const Nodes& nodes, NodeId manager);

class Flow {
 public:
  struct State {
    Truth reach = Truth::exactly(all_targets);
    PythonTargets returned = 0;  // where a `return` may have been taken
    PythonTargets jumped = 0;    // where a `break` or `continue` may have been taken
    uint32_t in_try = 0;
    uint32_t in_handler = 0;
    uint32_t within_handler = 0;  // the `try` whose handler, of any kind, holds the statement
    bool in_branch = false;       // of the current function, or of the file
    bool in_function = false;
    bool in_named_function = false;  // directly in a plain top-level function
    bool in_class = false;
    bool handles_missing_name = false;
  };
  struct Branches {
    State before;
    Truth rest;
    PythonTargets ends = 0;
  };
  struct Attempt {
    State before;
    uint32_t number = 0;
    Truth body_end;
    PythonTargets handler_ends = 0;
    PythonTargets returned = 0;
    PythonTargets jumped = 0;
    Catch handler = Catch::interrupt;
    bool has_import_handler = false;
  };

  Flow(Source& source, PythonSummary& summary) : source_(source), summary_(summary) { summary.functions.resize(2); }

  const State& state() const { return state_; }
  bool is_in_try() const { return state_.in_try != 0 || state_.within_handler != 0; }
  PythonGuard guard();

  void require(Truth truth);
  void raise();
  void leave_function();
  void leave_loop();
  void note_yield();
  // For a statement that is no import.
  void note_statement(const char* place) {
    if (state_.in_try != 0 && tries_[state_.in_try].first_other_line == 0)
      tries_[state_.in_try].first_other_line = source_.line_of(place);
  }

  Branches begin_branches() const { return {state_, state_.reach}; }
  void enter_branch(Branches& branches, Truth condition);
  // Whatever comes next, up to another branch or the end, is the `else`.
  void leave_branch(Branches& branches);
  void end_branches(const Branches& branches);

  State enter_loop(Truth condition);
  void end_loop(const State& before);

  Attempt enter_try();
  void leave_try(Attempt& attempt);
  void enter_handler(Attempt& attempt, Catch caught);
  void leave_handler(Attempt& attempt);
  void enter_else(const Attempt& attempt);
  void end_try(const Attempt& attempt);
  State enter_finally(const Attempt& attempt);
  void end_finally(const State& after);
  // Ends the body of a `with` statement, which enter_try began.
  void end_suppression(const Attempt& attempt);

  // `name` is empty if a call by name need not run the body.
  State enter_function(std::string_view name);
  State enter_class();
  void restore(const State& before) { state_ = before; }

  // Settles what depends on handlers, which come after the statements that they guard.
  void finish();

 private:
  struct Try {
    uint32_t parent = 0;
    uint32_t first_other_line = 0;
    Catch recovers = Catch::interrupt;
    bool explains = false;
    bool has_handler = false;
    bool mentions_raise = false;
  };

  void rejoin(const State& before, PythonTargets maybe);
  void settle(PythonGuard& guard, uint32_t line, Catch needed) const;

  Source& source_;
  PythonSummary& summary_;
  State state_;
  std::vector<Try> tries_{1};
  std::string_view function_name_;  // of the top-level function in hand
  uint32_t function_ = PythonGuard::other_function;
};

}  // namespace wheelgate::python
