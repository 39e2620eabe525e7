#pragma once

// From the paths on the command line to packages.

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "cli/options.h"
#include "package/read.h"

namespace wheelgate {

struct Input {
  std::string name;   // in reports: the file's name, or its path if another input has that name
  std::string path;   // empty if it is not on this machine
  uint64_t size = 0;  // of what will be read, if that is known
  std::function<Package(const ScanPlan&, const ScanOptions&)> read;
};

struct Inputs {
  std::vector<Input> found;  // each once
  std::vector<std::string> snapshots;
  std::vector<InputError> errors;

  std::vector<std::string> paths() const;
  uint64_t total_size() const;
};

Inputs find_inputs(std::span<const std::string> operands);

// Reads all that the operands stand for. Throws an Error that names the first one that cannot be read.
std::vector<Package> read_all(std::span<const std::string> operands, const ScanPlan& plan, const Options& options);

}  // namespace wheelgate
