#include "cli/console.h"

#include <unistd.h>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <system_error>

#include "base/error.h"
#include "base/text.h"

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
  if (std::fwrite(report.data(), 1, report.size(), stdout) != report.size() || std::fflush(stdout) != 0) {
    fail(ErrorKind::io, "cannot write the report: {}", std::generic_category().message(errno));
  }
}

void print_diagnostic(std::string_view message) { std::fwrite(message.data(), 1, message.size(), stderr); }

void print_error(std::string_view message) { print_diagnostic(text("wheelgate: {}\n", printable(message))); }

}  // namespace wheelgate
