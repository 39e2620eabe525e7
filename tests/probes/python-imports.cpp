// Prints "FILE-NUMBER LINE GUARDED MODULE" for each import in the Python sources on standard input, which have a NUL
// between them.

#include <cstdio>

#include "base/text.h"
#include "syntax/python_summary.h"

int main() {
  using namespace wheelgate;
  std::string input;
  for (int c = 0; (c = std::getchar()) != EOF;) input += static_cast<char>(c);
  size_t number = 0;
  for (const std::string_view source : split(input, '\0')) {
    for (const PythonImport& found : summarize_python(source).imports) {
      std::printf("%zu %u %d %s\n", number, found.line, found.is_guarded ? 1 : 0, found.module.c_str());
    }
    ++number;
  }
}
