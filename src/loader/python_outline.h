#pragma once

// As much of a Python file as tells how it loads native code. Nothing is evaluated.

#include <set>
#include <string_view>
#include <vector>

namespace wheelgate {

// The views point into the source. Comments and triple-quoted strings leave no trace.
struct PythonOutline {
  std::set<std::string_view> names;        // those that are wanted
  std::vector<std::string_view> literals;  // without quotes, and with escapes as written
  // The names in import statements: those in a `try` whose handlers do not raise, and all others.
  std::set<std::string_view> guarded_imports;
  std::set<std::string_view> imports;
};

PythonOutline outline_python(std::string_view source, bool (*is_wanted)(std::string_view name));

}  // namespace wheelgate
