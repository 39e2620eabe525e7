#include "audit/inputs.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "base/files.h"
#include "engine/snapshot.h"

namespace wheelgate {
namespace {

namespace fs = std::filesystem;

// Absolute and without "." or "..", but with links kept: a package is judged by the name that it was given under.
fs::path full_path(const std::string& path) {
  const fs::path full = fs::absolute(path).lexically_normal();
  return full.has_filename() ? full : full.parent_path();
}

// Snapshots are known by their first bytes; in a folder, or in the folder that CI makes for each artifact. One that
// is named as such counts even if it is damaged.
std::vector<std::string> snapshots_at(const std::string& operand) {
  const auto is_snapshot = [](const fs::path& path) {
    return path.extension() == ".snapshot" || file_starts_with(path.generic_string(), snapshot_magic);
  };
  std::error_code error;
  if (!fs::is_directory(operand, error))
    return is_snapshot(operand) ? std::vector{operand} : std::vector<std::string>();
  std::vector<std::string> found;
  bool has_real_one = false;
  for (fs::recursive_directory_iterator entry(operand, error), end; !error && entry != end; entry.increment(error)) {
    if ((entry.depth() > 1 && entry->path().extension() != ".snapshot") || !is_snapshot(entry->path())) continue;
    if (std::error_code ignored; entry->is_directory(ignored)) continue;
    found.push_back(entry->path().generic_string());
    has_real_one |= file_starts_with(found.back(), snapshot_magic);
  }
  std::ranges::sort(found);
  return has_real_one ? found : std::vector<std::string>();
}

Input local_input(const std::string& path) {
  std::error_code error;
  const uintmax_t size = fs::file_size(path, error);
  return {full_path(path).filename().generic_string(), path, error ? 0 : size};
}

// Read as snapshots, a mixed folder would leave its other files unread; read as a tree, it would pass unjudged.
void expect_only(const std::string& folder, std::span<const std::string> snapshots) {
  std::error_code error;
  std::set<std::string> others;
  for (fs::recursive_directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    const std::string path = entry->path().generic_string();
    const bool is_litter = entry->path().filename() == ".DS_Store" || entry->path().filename() == ".gitkeep";
    if (!is_litter && !entry->is_directory(error) && !std::ranges::binary_search(snapshots, path)) others.insert(path);
  }
  if (others.empty()) return;
  fail(ErrorKind::usage, "holds both snapshots and other files, such as {} and {}; name the files to be judged",
       snapshots.front(), *others.begin());
}

}  // namespace

std::vector<std::string> Inputs::paths() const {
  std::vector<std::string> paths;
  paths.reserve(found.size());
  for (const Input& input : found) paths.push_back(input.path);
  return paths;
}

uint64_t total_size(std::span<const Input> inputs) {
  uint64_t total = 0;
  for (const Input& input : inputs) total += input.size;
  return total;
}

Inputs find_inputs(std::span<const std::string> operands) {
  Inputs inputs;
  std::set<fs::path> seen;
  std::map<std::string, size_t> namesakes;
  for (const std::string& operand : operands) {
    try {
      if (operand.empty()) fail(ErrorKind::usage, "the path is empty");
      if (const auto snapshots = snapshots_at(operand); !snapshots.empty()) {
        expect_only(operand, snapshots);
        for (const std::string& path : snapshots) {
          if (seen.insert(full_path(path)).second) inputs.snapshots.push_back(path);
        }
        continue;
      }
      for (const std::string& path : list_inputs(operand)) {
        if (seen.insert(full_path(path)).second) ++namesakes[inputs.found.emplace_back(local_input(path)).name];
      }
    } catch (const Error& error) {
      inputs.errors.push_back({operand, error.what()});
    }
  }
  for (Input& input : inputs.found) {
    if (namesakes[input.name] > 1) input.name = input.path;
  }
  return inputs;
}

std::vector<Input> find_packages(std::span<const std::string> operands) {
  const Inputs inputs = find_inputs(operands);
  for (const InputError& error : inputs.errors) fail(ErrorKind::io, "{}: {}", error.input, error.message);
  for (const std::string& path : inputs.snapshots)
    fail(ErrorKind::usage, "{}: this takes a package, not its snapshot", path);
  return inputs.found;
}

}  // namespace wheelgate
