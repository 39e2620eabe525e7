#include <algorithm>

#include "analysis/gpu_code.h"
#include "analysis/roles.h"
#include "facts/gpu_code.h"

namespace wheelgate {
namespace {

std::string describe_choice(const GpuContainers& containers) {
  GpuNames names;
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
                     : text("no code for it in {} of {}", lacking, count_of(coverage.containers, "container"));
  return value;
}

void find_gaps(const Context& context, std::span<const GpuBinary> binaries, const std::string& gpu, Sink& sink) {
  const auto is_of_vendor = [&](const GpuBinary& one) { return one.vendors.contains(vendor_of(gpu)); };
  const std::vector<Pattern>& vendor_libraries = context.table<GpuTable>().self_dispatching;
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
  std::vector<GpuBinary> binaries = gpu_binaries_of(context);
  std::erase_if(binaries, [&](const GpuBinary& one) { return is_exempt(context, *one.member); });
  std::set<GpuVendor> vendors;
  for (const GpuBinary& one : binaries) vendors.insert(one.vendors.begin(), one.vendors.end());
  // One list of targets serves a project's CUDA and ROCm builds: each answers for its own vendor's, if there are any.
  const GpuNames gpus = gpu_targets(context);
  const auto is_own = [&](const std::string& gpu) { return vendors.contains(vendor_of(gpu)); };
  const bool has_own = std::ranges::any_of(gpus, is_own);
  for (const std::string& gpu : gpus) {
    if (!has_own || is_own(gpu)) find_gaps(context, binaries, gpu, sink);
  }
}

std::optional<SkipReason> unless_gpu_target(const Context& context) {
  if (std::optional<SkipReason> skip_reason = unless_gpu_code(context)) return skip_reason;
  if (gpu_targets(context).empty()) return skipped("needs --target with a GPU, such as sm_90");
  return std::nullopt;
}

const RegisterFacts unsupported_gpu_facts{
    {.name = "unsupported-gpu",
     .summary = "Each target GPU on which a binary's code does not run. `support` is partial or none; `harm` is "
                "certain, or possible where the code looks made for particular hardware.",
     .attributes = {"support", "harm"},
     .reads = Reads::binaries,
     .plan = plan_gpu_code,
     .skip = unless_gpu_target,
     .of_package = unsupported_gpus},
};

}  // namespace

}  // namespace wheelgate
