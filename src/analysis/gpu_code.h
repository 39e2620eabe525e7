#pragma once

// A package's GPU code, and the GPUs that it is held to.

#include <set>

#include "analysis/analysis.h"
#include "analysis/gpu_coverage.h"

namespace wheelgate {

struct NaturalOrder {
  bool operator()(const std::string& a, const std::string& b) const {
    const int order = compare_naturally(a, b);
    return order != 0 ? order < 0 : a < b;
  }
};

using GpuNames = std::set<std::string, NaturalOrder>;

GpuNames gpu_targets(const Analysis& analysis);

// A binary with code that some GPU can run.
struct GpuBinary {
  const Member* member = nullptr;
  const Binary* binary = nullptr;
  GpuNames gpus;
  std::set<GpuVendor> vendors;
};

const std::vector<GpuBinary>& gpu_binaries_of(const Analysis& analysis);

// The --target GPUs for whose vendor the package has code.
std::vector<std::string> served_gpus(const Analysis& analysis);

Coverage coverage_in(const Analysis& analysis, const GpuBinary& one, std::string_view gpu);

}  // namespace wheelgate
