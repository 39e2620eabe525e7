#pragma once

#include <span>
#include <string_view>

#include "model/python_summary.h"

namespace wheelgate {

// Source that is not valid gives a `fault`, and what can be made out around it. Throws a `limit` Error if the summary
// outgrows `text-size`, the source outgrows `parsed-size`, or an expression is nested too deeply.
PythonSummary summarize_python(std::string_view source);

// About the memory that it takes.
uint64_t size_of(const PythonSummary& summary);

// A call, with those values of its arguments that the source spells out.
struct PythonCall {
  struct Argument {
    std::string keyword;  // empty for a positional argument
    // The argument's value, or the known elements of a list or tuple. A path that is built from __file__ is given
    // relative to the file's folder.
    std::vector<std::string> values;
  };
  std::string function;  // the last part of its name, as it was before any `import ... as`
  uint32_t line = 0;
  PythonGuard guard;  // `is_caught` and `is_explained` are not filled
  std::vector<Argument> arguments;
};

// Each call of one of the functions, such as `setup` and `Extension` in a setup.py.
std::vector<PythonCall> find_python_calls(std::string_view source, std::span<const std::string_view> functions);

}  // namespace wheelgate
