#include "cli/inputs.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "cli/progress.h"

namespace wheelgate {
namespace {

namespace fs = std::filesystem;

// Absolute and without "." or "..", but with links kept: a package is judged by the name that it was given under.
fs::path full_path(const std::string& path) {
  const fs::path full = fs::absolute(path).lexically_normal();
  return full.has_filename() ? full : full.parent_path();
}

}  // namespace

std::vector<std::string> Inputs::paths() const {
  std::vector<std::string> paths;
  paths.reserve(found.size());
  for (const Input& input : found) paths.push_back(input.path);
  return paths;
}

Inputs find_inputs(std::span<const std::string> operands) {
  Inputs inputs;
  std::set<fs::path> seen;
  std::map<std::string, size_t> namesakes;
  for (const std::string& operand : operands) {
    try {
      for (const std::string& path : list_inputs(operand)) {
        if (!seen.insert(full_path(path)).second) continue;
        ++namesakes[inputs.found.emplace_back(path, full_path(path).filename()).name];
      }
    } catch (const Error& error) {
      inputs.errors.push_back({operand, error.what()});
    }
  }
  for (Input& input : inputs.found) {
    if (namesakes[input.name] > 1) input.name = input.path;
  }
  std::ranges::stable_sort(inputs.found, std::greater(), [](const Input& input) { return input_size(input.path); });
  return inputs;
}

std::vector<Package> read_all(std::span<const std::string> operands, const ScanPlan& plan, const Options& options) {
  const Inputs inputs = find_inputs(operands);
  for (const InputError& error : inputs.errors) fail(ErrorKind::io, "{}: {}", error.input, error.message);
  Progress progress(inputs.paths());
  const ScanOptions scan{options.jobs, [&](uint64_t bytes) { progress.advance(bytes); }, options.limits};
  std::vector<Package> packages;
  for (const Input& input : inputs.found) {
    try {
      packages.push_back(read_package(input.path, plan, scan));
    } catch (const Error& error) {
      fail(error.kind(), "{}: {}", input.path, error.what());
    }
  }
  std::ranges::stable_sort(packages, {}, &Package::file);
  return packages;
}

}  // namespace wheelgate
