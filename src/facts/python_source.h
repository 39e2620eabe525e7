#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace wheelgate {

struct PythonImport {
  std::string module;  // as written, with the leading dots of a relative import; `from a import b` gives "a"
  size_t line = 0;     // where the statement starts
  // Inside any compound statement, such as `try`, `if` or `def`, so that importing the file need not run it.
  bool is_guarded = false;
};

// The import statements of Python source, in order. Never fails: source that is not valid gives what can be made out.
std::vector<PythonImport> find_python_imports(std::string_view source);

}  // namespace wheelgate
