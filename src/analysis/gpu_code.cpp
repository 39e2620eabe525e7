#include "analysis/gpu_code.h"

#include <algorithm>

namespace wheelgate {
namespace {

std::vector<GpuBinary> gpu_binaries(const Analysis& analysis) {
  std::vector<GpuBinary> found;
  for (const Member& member : analysis.package.members) {
    for (const Binary& binary : member.binaries) {
      GpuBinary one{&member, &binary};
      for (const GpuContainers& containers : binary.gpu_code) {
        if (!has_kernels(containers)) continue;
        for (const GpuImage& image : containers.images) {
          if (!is_runnable(image)) continue;
          one.gpus.insert(gpu_of(image.arch));
          one.vendors.insert(vendor_of(image.arch));
        }
      }
      if (!one.gpus.empty()) found.push_back(std::move(one));
    }
  }
  return found;
}

}  // namespace

GpuNames gpu_targets(const Analysis& analysis) {
  GpuNames gpus;
  for (const std::string& target : analysis.targets) {
    if (vendor_of(target) != GpuVendor::none) gpus.insert(target);
  }
  return gpus;
}

const std::vector<GpuBinary>& gpu_binaries_of(const Analysis& analysis) { return analysis.shared<gpu_binaries>(); }

Coverage coverage_in(const Analysis& analysis, const GpuBinary& one, std::string_view gpu) {
  return coverage_of(*one.binary, gpu, analysis.table<GpuTable>());
}

std::vector<std::string> served_gpus(const Analysis& analysis) {
  std::vector<std::string> served;
  for (const std::string& gpu : gpu_targets(analysis)) {
    const auto is_of_vendor = [&](const GpuBinary& one) { return one.vendors.contains(vendor_of(gpu)); };
    if (std::ranges::any_of(gpu_binaries_of(analysis), is_of_vendor)) served.push_back(gpu);
  }
  return served;
}

}  // namespace wheelgate
