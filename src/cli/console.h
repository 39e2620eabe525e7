#pragma once

#include <string_view>

#include "report/terminal.h"
#include "secrets/redactor.h"

namespace wheelgate {

// For standard output. `color` is the value of --color.
Painter painter_for(std::string_view color);

// To standard output. Throws an `io` Error if it does not arrive, since a lost report must not count as a pass.
void print_report(std::string_view report);

// The one that serves all output of this run. Until rules are loaded it goes by the built-in table.
Redactor& redactor();

// To standard error, with credentials hidden.
void print_diagnostic(std::string_view message);
// To standard error, as one safe line.
void print_error(std::string_view message);

}  // namespace wheelgate
