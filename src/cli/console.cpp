#include "cli/console.h"

#include <unistd.h>
#include <cstdlib>
#include <system_error>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "policy/tables.h"

namespace wheelgate {
namespace {

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace

Painter painter_for(std::string_view color) {
  if (color != "auto") return {color == "always"};
  return {variable("NO_COLOR").empty() && variable("TERM") != "dumb" && isatty(STDOUT_FILENO) != 0};
}

void print_report(std::string_view report) {
  if (const int code = write_all(STDOUT_FILENO, report)) {
    fail(ErrorKind::io, "cannot write the report: {}", std::generic_category().message(code));
  }
}

Redactor& redactor() {
  static Redactor one(std::make_shared<const SecretTable>(load_tables({})("secrets")));
  return one;
}

void print_diagnostic(std::string_view message) { write_all(STDERR_FILENO, redactor().hidden(message)); }

void print_error(std::string_view message) {
  print_diagnostic(text("wheelgate: {}\n", printable(redactor().hidden(message))));
}

}  // namespace wheelgate
