#pragma once

#include "cli/commands.h"

namespace CLI {
class App;
}

namespace wheelgate {

// Adds the options that only `repair` has, with the spellings of auditwheel, delocate and delvewheel.
void add_repair_options(CLI::App& app, Arguments& arguments, Run& run);

ExitStatus run_repair(Run& run, const Arguments& arguments);

}  // namespace wheelgate
