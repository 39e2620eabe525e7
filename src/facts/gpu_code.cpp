// The GPU code in a package, and the GPUs that it leaves out.

#include <algorithm>
#include <set>

#include "base/text.h"
#include "facts/binaries.h"
#include "facts/binary_role.h"
#include "facts/contents.h"
#include "facts/gpu_support.h"

namespace wheelgate {
namespace {

struct NaturalOrder {
  bool operator()(const std::string& a, const std::string& b) const {
    const int order = compare_naturally(a, b);
    return order != 0 ? order < 0 : a < b;
  }
};
using Names = std::set<std::string, NaturalOrder>;

void plan_gpu_code(const Probe& /*asked*/, const Tables& /*table*/, ScanPlan& plan) { plan.read_gpu_code = true; }

void architectures(const Context& /*context*/, const Member& member, const Binary& binary, Sink& sink) {
  constexpr std::array kinds{"sass", "ptx", "amd", "lto"};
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
                     .attributes = {{"kind", kinds.at(static_cast<size_t>(kind))},
                                    {"containers", std::to_string(total.containers)},
                                    {"bytes", std::to_string(total.bytes)}}},
                    sink);
    }
  }
}

Names gpu_targets(const Context& context) {
  Names gpus;
  for (const std::string& target : context.targets) {
    if (vendor_of(target) != GpuVendor::none) gpus.insert(target);
  }
  return gpus;
}

void unread_code(const Context& context, const Member& member, const Binary& binary, Sink& sink) {
  for (const GpuFault& fault : binary.gpu_faults) {
    // SYCL and the like are no fault, and only matter once a verdict on a GPU rests on them.
    if (fault.kind == GpuFault::Kind::foreign && gpu_targets(context).empty()) continue;
    const bool is_damaged = fault.kind == GpuFault::Kind::damaged;
    sink.add({.text = text("{} container in {}", is_damaged ? "damaged" : "unknown", fault.section),
              .mitigation = first_of({only_if(!is_damaged, Mitigation::unknown_format), if_carried(context, member)}),
              .attributes = {{"offset", std::to_string(fault.offset)}},
              .detail = text("at offset {} ({:#x}): {}", fault.offset, fault.offset, fault.message)});
  }
}

// A binary with code that some GPU can run.
struct GpuBinary {
  const Member* member = nullptr;
  const Binary* binary = nullptr;
  Names gpus;
  std::set<GpuVendor> vendors;
};

std::vector<GpuBinary> gpu_binaries(const Context& context) {
  std::vector<GpuBinary> found;
  for (const Member& member : context.package.members) {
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

Coverage coverage_in(const Context& context, const GpuBinary& one, std::string_view gpu) {
  return coverage_of(*one.binary, gpu, context.table("gpu")["generic"]);
}

Attribute support_of(const Coverage& coverage) {
  constexpr std::array words{"none", "partial", "jit", "native"};
  return {"support", words.at(static_cast<size_t>(coverage.support))};
}

void coverages(const Context& context, Sink& sink) {
  const std::vector<GpuBinary>& binaries = context.shared<gpu_binaries>();
  Names gpus = gpu_targets(context);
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

std::string describe_choice(const GpuContainers& containers) {
  Names names;
  for (const GpuImage& image : containers.images) {
    if (is_runnable(image)) names.insert(image.arch + (image.kind == GpuImage::Kind::ptx ? "+PTX" : ""));
  }
  constexpr size_t shown = 16;
  return text("{}, from offset {:#x}: {}", count_of(containers.count, "container"), containers.first_offset,
              samples_of(std::vector(names.begin(), names.end()), shown));
}

Value gap(const GpuBinary& one, const std::string& gpu, const Coverage& coverage,
          std::optional<Mitigation> mitigation) {
  Value value{.text = gpu, .file = one.member->path, .mitigation = mitigation, .attributes = {support_of(coverage)}};
  uint64_t lacking = 0;
  constexpr size_t most_notes = 3;
  for (const GpuContainers* containers : coverage.lacking) {
    lacking += containers->count;
    if (value.notes.size() < most_notes) value.notes.push_back(describe_choice(*containers));
  }
  value.detail = coverage.support == Support::none
                     ? "none of its code runs there"
                     : text("nothing for it in {} of {}", lacking, count_of(coverage.containers, "container"));
  return value;
}

void find_gaps(const Context& context, std::span<const GpuBinary> binaries, const std::string& gpu, Sink& sink) {
  const auto is_of_vendor = [&](const GpuBinary& one) { return one.vendors.contains(vendor_of(gpu)); };
  const std::vector<Pattern> vendor_libraries = patterns_of(context.table("gpu")["self-dispatching"]);
  const bool has_vendor = std::ranges::any_of(binaries, is_of_vendor);
  const bool is_served = std::ranges::any_of(
      binaries, [&](const GpuBinary& one) { return coverage_in(context, one, gpu).support != Support::none; });
  for (const GpuBinary& one : binaries) {
    if (has_vendor && !is_of_vendor(one)) continue;
    const Coverage coverage = coverage_in(context, one, gpu);
    if (coverage.support > Support::partial || (is_served && coverage.is_specific)) continue;
    const bool is_vendors = find_match(vendor_libraries, base_name(one.member->path)) != nullptr;
    if (is_vendors && coverage.support == Support::partial) continue;
    sink.add(gap(one, gpu, coverage,
                 first_of({only_if(is_vendors, Mitigation::vendor_library),
                           only_if(is_served && coverage.may_be_meant, Mitigation::special_hardware)})));
  }
}

void unsupported_gpus(const Context& context, Sink& sink) {
  std::vector<GpuBinary> binaries = context.shared<gpu_binaries>();
  std::erase_if(binaries, [&](const GpuBinary& one) { return is_carried(role_of(context, *one.member)); });
  std::set<GpuVendor> vendors;
  for (const GpuBinary& one : binaries) vendors.insert(one.vendors.begin(), one.vendors.end());
  // One list of targets serves a project's CUDA and ROCm builds: each answers for its own vendor's, if there are any.
  const Names gpus = gpu_targets(context);
  const auto is_own = [&](const std::string& gpu) { return vendors.contains(vendor_of(gpu)); };
  const bool has_own = std::ranges::any_of(gpus, is_own);
  for (const std::string& gpu : gpus) {
    if (!has_own || is_own(gpu)) find_gaps(context, binaries, gpu, sink);
  }
}

std::optional<Excuse> unless_gpu_code(const Context& context) {
  if (context.shared<gpu_binaries>().empty()) return not_applicable("no CUDA or HIP code");
  return std::nullopt;
}

std::optional<Excuse> unless_gpu_target(const Context& context) {
  if (std::optional<Excuse> excuse = unless_gpu_code(context)) return excuse;
  if (gpu_targets(context).empty()) return skipped("needs --target with a GPU, such as sm_90");
  return std::nullopt;
}

const RegisterFacts registration{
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
     .excuse = unless_gpu_code,
     .of_package = coverages},
    {.name = "unsupported-gpu",
     .summary = "Each target GPU on which a binary's code does not run. `support` is partial or none; `harm` is "
                "certain, or possible where the code looks made for particular hardware.",
     .attributes = {"support", "harm"},
     .reads = Reads::binaries,
     .plan = plan_gpu_code,
     .excuse = unless_gpu_target,
     .of_package = unsupported_gpus},
    {.name = "unreadable-gpu-code",
     .summary = "Each GPU container that is damaged, for which `harm` is certain, or in an unknown format. `offset` is "
                "decimal, from the start of the file.",
     .attributes = {"harm", "offset"},
     .plan = plan_gpu_code,
     .concerns =
         [](const Context&, const Member& member) {
           return std::ranges::any_of(member.binaries, [](const Binary& binary) {
             return !binary.gpu_code.empty() || !binary.gpu_faults.empty();
           });
         },
     .of_binary = unread_code},
};

}  // namespace

std::vector<std::string> served_gpus(const Context& context) {
  std::vector<std::string> served;
  for (const std::string& gpu : gpu_targets(context)) {
    const auto is_of_vendor = [&](const GpuBinary& one) { return one.vendors.contains(vendor_of(gpu)); };
    if (std::ranges::any_of(context.shared<gpu_binaries>(), is_of_vendor)) served.push_back(gpu);
  }
  return served;
}

}  // namespace wheelgate
