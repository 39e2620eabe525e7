#pragma once

// From the paths that a user names to the inputs of an audit.

#include <span>
#include <string>
#include <vector>

#include "index/registry.h"
#include "model/outcome.h"

namespace wheelgate {

struct Input {
  std::string name;   // in reports: the file's name, or its path if another input has that name
  std::string path;   // empty if it is not on this machine
  uint64_t size = 0;  // of what will be read, if that is known
  bool is_snapshot = false;
  // For a file on an index or a channel. Reading it fills in `published`.
  const Registry* registry = nullptr;
  PublishedFile* published = nullptr;
  const Source* source = nullptr;  // if it was fetched before; `path` is then only its name
};

struct Inputs {
  std::vector<Input> found;  // each once
  std::vector<std::string> snapshots;
  std::vector<InputError> errors;

  std::vector<std::string> paths() const;
};

Inputs find_inputs(std::span<const std::string> operands);

// Like `find_inputs`, but it throws an Error for the first operand that is missing or is a snapshot.
std::vector<Input> find_packages(std::span<const std::string> operands);

uint64_t total_size(std::span<const Input> inputs);

}  // namespace wheelgate
