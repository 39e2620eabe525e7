#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "archive/source.h"
#include "model/package.h"
#include "model/scan_plan.h"

namespace wheelgate {

// The inputs that a path on the command line stands for: the packages in a folder of packages, sorted; else the
// path itself. Throws an Error for a path that is missing, or a folder with nothing in it.
std::vector<std::string> list_inputs(const std::string& path);

struct ScanOptions {
  // Called from any thread with the number of the input's bytes that were consumed since the last call.
  std::function<void(uint64_t)> on_progress;
  // Of a zip, reads only the directory and the metadata files; of a .conda, only info/. Other members have names and
  // sizes at most, and no hash is verified. For a source that is costly to read.
  bool metadata_only = false;
  // Writes all of a large binary to the scratch file. `read_package` turns to this when it has to.
  bool holds_kernels = false;
  // If not empty, only these members are read, and the rest of the result means nothing.
  std::set<std::string> only;

  bool wants(const Member& member) const { return only.empty() || only.contains(member.path); }
};

// Reads one input in one pass. The result is the same for any number of threads. A member that cannot be read gets a
// Problem; an input that cannot be read at all throws an Error, whose text gives the cause but not the input's name.
Package read_package(const std::string& path, const ScanPlan& plan, const ScanOptions& options);
// The same for a file that is named `file`, wherever its bytes are.
Package read_package(const Source& source, const std::string& file, const ScanPlan& plan, const ScanOptions& options);

}  // namespace wheelgate
