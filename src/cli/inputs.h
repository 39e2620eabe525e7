#pragma once

// From the paths on the command line to packages.

#include <span>
#include <string>
#include <vector>

#include "cli/options.h"
#include "model/outcome.h"
#include "package/read.h"

namespace wheelgate {

struct Input {
  std::string path;
  std::string name;  // in reports: the file's name, or its path if another input has that name
};

struct Inputs {
  std::vector<Input> found;  // each once, largest first
  std::vector<InputError> errors;

  std::vector<std::string> paths() const;
};

Inputs find_inputs(std::span<const std::string> operands);

// Reads all that the operands stand for. Throws an Error that names the first one that cannot be read.
std::vector<Package> read_all(std::span<const std::string> operands, const ScanPlan& plan, const Options& options);

}  // namespace wheelgate
