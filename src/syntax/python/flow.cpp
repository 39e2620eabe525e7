#include "syntax/python/flow.h"

#include <algorithm>
#include <set>

namespace wheelgate::python {
namespace {

Catch caught_by_name(std::string_view name) {
  if (is_among(name, {"ImportError", "ModuleNotFoundError", "Exception", "BaseException"})) return Catch::import_error;
  if (is_among(name, {"KeyboardInterrupt", "SystemExit", "BrokenPipeError", "EOFError"})) return Catch::interrupt;
  if (name == "NameError") return Catch::missing_name;
  const bool is_other = is_among(
      name, {"OSError", "IOError", "EnvironmentError", "FileNotFoundError", "ValueError", "PermissionError", "KeyError",
             "IndexError", "LookupError", "RuntimeError", "AssertionError", "ZeroDivisionError", "StopIteration"});
  return is_other ? Catch::other_error : Catch::lookup;
}

}  // namespace

Catch caught_by(const Nodes& nodes, NodeId types) {
  if (types == 0) return Catch::import_error;
  if (nodes[types].kind != Kind::tuple) return caught_by_name(nodes.last_name(types));
  Catch most = Catch::interrupt;
  for (NodeId id = nodes[types].child; id != 0; id = nodes[id].sibling)
    most = std::max(most, caught_by_name(nodes.last_name(id)));
  return most;
}

bool may_suppress_errors(const Nodes& nodes, NodeId manager) {
  return nodes[manager].kind != Kind::call ||
         !is_among(nodes.last_name(nodes[manager].child), {"open", "catch_warnings", "closing", "add_dll_directory"});
}

PythonGuard Flow::guard() {
  if (state_.in_named_function && !function_name_.empty() && function_ == PythonGuard::other_function) {
    function_ = static_cast<uint32_t>(summary_.functions.size());
    summary_.functions.emplace_back(function_name_);
  }
  const uint32_t function = state_.in_named_function ? function_ : PythonGuard::other_function;
  return {.surely = state_.reach.surely,
          .maybe = state_.reach.maybe,
          .function = state_.in_function ? function : PythonGuard::import_time,
          .in_try = state_.in_try,
          .in_handler = state_.in_handler};
}

void Flow::require(Truth truth) { state_.reach = state_.reach & Truth::exactly(truth.maybe); }

void Flow::raise() {
  tries_[state_.within_handler].mentions_raise = true;
  state_.reach = Truth::exactly(0);
}

void Flow::leave_function() { state_.returned |= std::exchange(state_.reach, Truth::exactly(0)).maybe; }

void Flow::leave_loop() { state_.jumped |= std::exchange(state_.reach, Truth::exactly(0)).maybe; }

// Calling a generator function runs none of it.
void Flow::note_yield() {
  if (!state_.in_named_function) return;
  function_name_ = "";
  summary_.functions[function_].clear();
}

// Goes on after a compound statement whose end may be reached on `maybe`.
void Flow::rejoin(const State& before, PythonTargets maybe) {
  const State inside = std::exchange(state_, before);
  state_.returned = inside.returned;
  state_.jumped = inside.jumped;
  state_.reach = {before.reach.surely & maybe & ~inside.returned & ~inside.jumped, maybe};
}

void Flow::enter_branch(Branches& branches, Truth condition) {
  state_.reach = branches.rest & condition;
  state_.in_branch = true;
  branches.rest = branches.rest & !condition;
}

void Flow::leave_branch(Branches& branches) { branches.ends |= std::exchange(state_.reach, branches.rest).maybe; }

void Flow::end_branches(const Branches& branches) { rejoin(branches.before, branches.ends | state_.reach.maybe); }

Flow::State Flow::enter_loop(Truth condition) {
  const State before = state_;
  state_.reach = state_.reach & condition;
  state_.in_branch = true;
  return before;
}

void Flow::end_loop(const State& before) {
  state_.jumped = before.jumped;
  rejoin(before, before.reach.maybe);
}

Flow::Attempt Flow::enter_try() {
  const Attempt attempt{.before = state_, .number = static_cast<uint32_t>(tries_.size())};
  tries_.push_back({.parent = std::exchange(state_.in_try, attempt.number)});
  return attempt;
}

void Flow::leave_try(Attempt& attempt) { attempt.body_end = state_.reach; }

void Flow::enter_handler(Attempt& attempt, Catch caught) {
  rejoin(attempt.before, attempt.before.reach.maybe);
  const bool takes_imports = caught == Catch::import_error && !std::exchange(attempt.has_import_handler, true);
  state_.reach.surely = takes_imports ? attempt.before.reach.surely : 0;
  state_.in_handler = state_.within_handler = attempt.number;
  state_.in_branch = true;
  state_.handles_missing_name = caught == Catch::missing_name;
  attempt.handler = caught;
  tries_[attempt.number].has_handler = true;
  // Only the jumps of this handler tell whether it recovers.
  attempt.returned = std::exchange(state_.returned, 0);
  attempt.jumped = std::exchange(state_.jumped, 0);
}

void Flow::leave_handler(Attempt& attempt) {
  Try& entry = tries_[attempt.number];
  if ((state_.reach.maybe | state_.returned | state_.jumped) != 0) {
    entry.recovers = std::max(entry.recovers, attempt.handler);
  } else {
    entry.explains |= attempt.handler == Catch::import_error;
  }
  attempt.handler_ends |= state_.reach.maybe;
  state_.returned |= attempt.returned;
  state_.jumped |= attempt.jumped;
}

void Flow::enter_else(const Attempt& attempt) {
  rejoin(attempt.before, attempt.body_end.maybe);
  if (tries_[attempt.number].recovers != Catch::interrupt) state_.reach.surely = 0;
  state_.in_branch = true;
}

void Flow::end_try(const Attempt& attempt) { rejoin(attempt.before, state_.reach.maybe | attempt.handler_ends); }

Flow::State Flow::enter_finally(const Attempt& attempt) {
  const State after = state_;
  state_.reach = attempt.before.reach;
  return after;
}

void Flow::end_finally(const State& after) { rejoin(after, after.reach.maybe & state_.reach.maybe); }

void Flow::end_suppression(const Attempt& attempt) {
  tries_[attempt.number].recovers = Catch::import_error;
  rejoin(attempt.before, attempt.before.reach.maybe);
}

Flow::State Flow::enter_function(std::string_view name) {
  const State before = state_;
  const bool is_top_level = !before.in_function && !before.in_class;
  state_ = {.reach = before.reach, .in_try = before.in_try, .in_function = true, .in_named_function = is_top_level};
  if (before.in_handler != 0) state_.reach.surely = 0;
  if (is_top_level) {
    function_name_ = name;
    function_ = PythonGuard::other_function;
  }
  return before;
}

Flow::State Flow::enter_class() {
  const State before = state_;
  state_.in_class = true;
  return before;
}

void Flow::settle(PythonGuard& guard, uint32_t line, Catch needed) const {
  for (uint32_t number = guard.in_try; number != 0; number = tries_[number].parent) {
    const Try& entry = tries_[number];
    // An earlier statement may raise the error that a handler waits for, and so skip this one.
    const bool may_be_skipped = entry.first_other_line != 0 && entry.first_other_line < line;
    guard.is_caught |= entry.recovers >= (may_be_skipped ? Catch::other_error : needed);
    guard.is_explained |= entry.explains;
  }
}

void Flow::finish() {
  summary_.completes = state_.reach.maybe;
  for (PythonUse& use : summary_.uses) settle(use.guard, use.line, Catch::missing_name);
  for (PythonRead& read : summary_.reads) settle(read.guard, read.line, Catch::other_error);
  std::set<std::string_view> optional;
  for (PythonImport& import : summary_.imports) {
    settle(import.guard, import.line, Catch::missing_name);
    const std::string_view last =
        import.names.empty() ? std::string_view(import.module).substr(import.module.rfind('.') + 1) : import.names[0];
    // A second attempt may well raise: the first one showed that the module is known to be optional.
    for (uint32_t number = import.guard.in_try; number != 0; number = tries_[number].parent)
      import.has_fallback |= tries_[number].has_handler && (!tries_[number].mentions_raise || optional.contains(last));
    if (import.has_fallback) optional.insert(last);
  }
}

}  // namespace wheelgate::python
