#pragma once

// Which GPUs a binary's code runs on. docs/gpu.md gives the rules.

#include "knowledge/gpu.h"
#include "model/binary.h"

namespace wheelgate {

enum class GpuVendor { none, nvidia, amd };

// Of a GPU or an architecture; `none` for any other target.
GpuVendor vendor_of(std::string_view name);
// The GPU that an architecture is named for: sm_90 for sm_90a, gfx90a for gfx90a:xnack-.
std::string gpu_of(std::string_view arch);
// Whether a driver can load it.
bool is_runnable(const GpuImage& image);

// False for containers that are known to be empty, which nothing ever loads.
bool has_kernels(const GpuContainers& containers);

enum class Support { none, partial, jit, native };

struct Coverage {
  Support support = Support::none;
  uint64_t containers = 0;                    // of the GPU's vendor, less those made for other GPUs by design
  std::vector<const GpuContainers*> lacking;  // those of them with nothing for the GPU
  bool may_be_meant = false;                  // all that is lacking looks like kernels for particular hardware
  bool is_specific = false;                   // the binary has nothing but `a` and `f` code
};

Coverage coverage_of(const Binary& binary, std::string_view gpu, const GpuTable& table);

}  // namespace wheelgate
