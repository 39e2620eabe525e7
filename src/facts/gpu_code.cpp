#include "facts/gpu_code.h"

#include "analysis/gpu_code.h"
#include "base/effort.h"
#include "facts/binaries.h"

namespace wheelgate {
namespace {

void architectures(const Context& /*context*/, const Member& member, const Binary& binary, Sink& sink) {
  struct Total {
    uint64_t containers = 0;
    uint64_t bytes = 0;
  };
  std::map<std::string, std::map<GpuImage::Kind, Total>, NaturalOrder> totals;
  for (const GpuContainers& containers : binary.gpu_code) {
    for (const GpuImage& image : containers.images) {
      if (image.kind == GpuImage::Kind::other) continue;
      Total& total = totals[image.arch][image.kind];
      total.containers += containers.count;
      total.bytes += image.size;
    }
  }
  for (const auto& [arch, by_kind] : totals) {
    for (const auto& [kind, total] : by_kind) {
      add_for_slice(member, binary,
                    {.text = arch,
                     .attributes = {{"kind", kind_name(kind)},
                                    {"containers", std::to_string(total.containers)},
                                    {"bytes", std::to_string(total.bytes)}}},
                    sink);
    }
  }
}

void coverages(const Context& context, Sink& sink) {
  const std::vector<GpuBinary>& binaries = gpu_binaries_of(context);
  GpuNames gpus = gpu_targets(context);
  if (gpus.empty()) {
    for (const GpuBinary& one : binaries) gpus.insert(one.gpus.begin(), one.gpus.end());
  }
  for (const GpuBinary& one : binaries) {
    for (const std::string& gpu : gpus) {
      spend_on_bytes(2 * sizeof(Value) + one.member->path.size());
      sink.add({.text = gpu, .file = one.member->path, .attributes = {support_of(coverage_in(context, one, gpu))}});
    }
  }
}

const RegisterFacts gpu_code_facts{
    {.name = "gpu-arch",
     .summary = "Each GPU architecture that a binary has code for, such as sm_90a or gfx90a:xnack-. `kind` is sass, "
                "ptx, amd, or lto for code that only a linker takes; `containers` is the number of fatbins or bundles "
                "that hold it, and `bytes` what it takes in the file.",
     .attributes = {"kind", "containers", "bytes", "machine"},
     .plan = plan_gpu_code,
     .of_binary = architectures},
    {.name = "gpu-coverage",
     .summary = "For each binary with GPU code, each GPU among the targets, or else each that the package has code "
                "for. `support` is native, jit if some of its code must be compiled at run time, partial or none.",
     .attributes = {"support"},
     .reads = Reads::binaries,
     .plan = plan_gpu_code,
     .skip = unless_gpu_code,
     .of_package = coverages},
};

}  // namespace

void plan_gpu_code(const Probe& /*asked*/, const Knowledge& /*table*/, ScanPlan& plan) { plan.read_gpu_code = true; }

const char* kind_name(GpuImage::Kind kind) {
  return std::array{"sass", "ptx", "amd", "lto", "other"}.at(static_cast<size_t>(kind));
}

Attribute support_of(const Coverage& coverage) {
  constexpr std::array words{"none", "partial", "jit", "native"};
  return {"support", words.at(static_cast<size_t>(coverage.support))};
}

std::optional<SkipReason> unless_gpu_code(const Context& context) {
  if (gpu_binaries_of(context).empty()) return not_applicable("no CUDA or HIP code");
  return std::nullopt;
}

}  // namespace wheelgate
