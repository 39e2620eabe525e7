#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/outcome.h"
#include "policy/policy.h"

namespace wheelgate {

// 2 outranks 1.
enum ExitStatus { exit_pass = 0, exit_findings = 1, exit_incomplete = 2 };

struct IndexOptions {
  std::string url;
  std::vector<std::string> extra_urls;
  std::vector<std::string> channels;
  bool is_conda = false;
  bool is_deep = false;
  unsigned connections = 8;
  unsigned timeout = 30;  // seconds, as `wait` is
  unsigned retries = 4;
  unsigned wait = 0;
};

struct Options {
  ExitStatus (*command)(const Options&) = nullptr;
  std::vector<std::string> operands;
  PolicyOptions policy;
  IndexOptions index;
  std::vector<std::string> alongside;
  std::vector<std::string> facts;
  std::vector<std::string> files;
  std::vector<std::string> outputs;
  std::optional<std::string> baseline;
  std::optional<std::string> new_baseline;
  std::optional<std::string> snapshot;
  std::string fail_on = "error";
  std::string format = "text";
  std::string color = "auto";
  std::string shell;
  unsigned jobs = 1;
  bool shows_all = false;
  bool shows_waivers = false;
  bool tests_builtin = false;
};

// Nothing if the command line asked for help or the version, which has then been printed. Throws a `usage` Error.
std::optional<Options> parse_arguments(int argc, char** argv);

ExitStatus run_check(const Options& options);
ExitStatus run_inspect(const Options& options);
ExitStatus run_release(const Options& options);
ExitStatus run_diff(const Options& options);
ExitStatus run_init(const Options& options);
ExitStatus run_explain(const Options& options);
ExitStatus run_rules_list(const Options& options);
ExitStatus run_rules_test(const Options& options);
ExitStatus run_completions(const Options& options);

}  // namespace wheelgate
