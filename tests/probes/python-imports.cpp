// Prints "FILE-NUMBER LINE GUARDED MODULE" for each import in the Python sources on standard input, which have a NUL
// between them.

#include <cstdio>

#include "base/text.h"
#include "facts/python_source.h"

int main() {
  using namespace wheelgate;
  std::string input;
  for (int c = 0; (c = std::getchar()) != EOF;) input += static_cast<char>(c);
  size_t number = 0;
  for (const std::string_view source : split(input, '\0')) {
    for (const PythonImport& found : find_python_imports(source)) {
      std::printf("%zu %zu %d %s\n", number, found.line, found.is_guarded ? 1 : 0, found.module.c_str());
    }
    ++number;
  }
}
