#pragma once

#include "audit/audit.h"
#include "audit/repair.h"

namespace wheelgate {

// 2 outranks 1.
enum ExitStatus { exit_pass = 0, exit_findings = 1, exit_incomplete = 2 };

// What the command line says beyond the settings of the run.
struct Arguments {
  ExitStatus (*command)(Run&, const Arguments&) = nullptr;
  std::vector<std::string> operands;
  ReportOptions report;
  std::vector<std::string> facts;
  std::vector<std::string> files;
  DepsOptions deps;
  RepairOptions repair;
  std::string shell;
  bool tests_builtin = false;
  bool shows_reports = false;
};

// Also fills in `run`. Returns nothing if the command line asked for help or the version, which has then been printed.
// Throws a `usage` Error.
std::optional<Arguments> parse_arguments(int argc, char** argv, Run& run);

ExitStatus run_check(Run& run, const Arguments& arguments);
ExitStatus run_inspect(Run& run, const Arguments& arguments);
ExitStatus run_size(Run& run, const Arguments& arguments);
ExitStatus run_sbom(Run& run, const Arguments& arguments);
ExitStatus run_release(Run& run, const Arguments& arguments);
ExitStatus run_deps(Run& run, const Arguments& arguments);
ExitStatus run_diff(Run& run, const Arguments& arguments);
ExitStatus run_init(Run& run, const Arguments& arguments);
ExitStatus run_explain(Run& run, const Arguments& arguments);
ExitStatus run_rules_list(Run& run, const Arguments& arguments);
ExitStatus run_rules_test(Run& run, const Arguments& arguments);
ExitStatus run_completions(Run& run, const Arguments& arguments);

}  // namespace wheelgate
