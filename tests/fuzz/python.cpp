// Python source. An input is one file.

#include <algorithm>

#include "base/text.h"
#include "syntax/python_summary.h"
#include "target.h"

namespace wheelgate::fuzz {
namespace {

void python(std::string_view input) {
  const PythonSummary summary = summarize_python(input);
  const auto lines = 1 + std::ranges::count(input, '\n') + std::ranges::count(input, '\r');
  const auto expect_sound = [&](const auto& steps) {
    for (const auto& step : steps) {
      law(step.line >= 1 && step.line <= lines);
      law((step.guard.surely & ~step.guard.maybe) == 0 && step.guard.function < summary.functions.size());
    }
  };
  expect_sound(summary.imports);
  expect_sound(summary.uses);
  expect_sound(summary.reads);
  law(!summary.fault || (summary.fault->line >= 1 && summary.fault->line <= lines));

  constexpr std::string_view functions[] = {"setup", "f"};
  find_python_calls(input, functions);

  if (input.contains('\r')) return;
  const PythonSummary other = summarize_python(replace_all(input, "\n", "\r\n"));
  law(other.fault.has_value() == summary.fault.has_value() && other.names == summary.names);
  law(std::ranges::equal(other.imports, summary.imports, {}, &PythonImport::line, &PythonImport::line));
}

const Register registration{"python", python};

}  // namespace
}  // namespace wheelgate::fuzz
