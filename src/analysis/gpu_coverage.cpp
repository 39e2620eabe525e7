#include "analysis/gpu_coverage.h"

#include <algorithm>
#include <set>

#include "base/effort.h"

namespace wheelgate {
namespace {

struct Sm {
  uint64_t number = 0;  // ten times the major version, plus the minor
  char suffix = '\0';

  explicit Sm(std::string_view name) {
    name.remove_prefix(std::min<size_t>(name.size(), 3));
    if (name.ends_with('a') || name.ends_with('f')) suffix = name.back();
    number = parse_number(name.substr(0, name.size() - (suffix == '\0' ? 0 : 1))).value_or(0);
  }
};

Support nvidia_support(const GpuImage& image, Sm gpu) {
  const Sm code(image.arch);
  const bool is_ptx = image.kind == GpuImage::Kind::ptx;
  if (code.number > gpu.number || (code.suffix == 'a' && code.number != gpu.number)) return Support::none;
  if (code.number / 10 != gpu.number / 10 && (!is_ptx || code.suffix == 'f')) return Support::none;
  return is_ptx ? Support::jit : Support::native;
}

// A feature that either side leaves out, such as xnack, goes with both settings.
Support amd_support(std::string_view arch, std::string_view gpu, const GpuTable& table) {
  if (arch == "amdgcnspirv") return Support::jit;
  const std::string processor = gpu_of(arch);
  const auto members = table.generic.find(processor);
  if (processor != gpu_of(gpu) &&
      (members == table.generic.end() || !std::ranges::contains(members->second, gpu_of(gpu)))) {
    return Support::none;
  }
  for (const std::string_view feature : split(gpu.substr(gpu_of(gpu).size()), ':')) {
    if (feature.empty()) continue;
    if (arch.contains(text(":{}{}", feature.substr(0, feature.size() - 1), feature.back() == '+' ? '-' : '+'))) {
      return Support::none;
    }
  }
  return Support::native;
}

// What one sort of container means for one GPU.
struct Offer {
  const GpuContainers* containers = nullptr;
  Support support = Support::none;
  bool has_jit = false;
  std::set<std::string> families;  // NVIDIA's major versions, or AMD's processors
  bool is_specific = true;
  bool is_newer = true;

  bool is_for_one_family() const { return families.size() == 1; }
};

Offer offer_of(const GpuContainers& containers, std::string_view gpu, const GpuTable& table) {
  const bool is_nvidia = vendor_of(gpu) == GpuVendor::nvidia;
  Offer offer{.containers = &containers, .is_specific = is_nvidia, .is_newer = is_nvidia};
  for (const GpuImage& image : containers.images) {
    if (!is_runnable(image) || vendor_of(image.arch) != vendor_of(gpu)) continue;
    const Support support = is_nvidia ? nvidia_support(image, Sm(gpu)) : amd_support(image.arch, gpu, table);
    offer.support = std::max(offer.support, support);
    offer.has_jit |= support == Support::jit;
    offer.families.insert(is_nvidia ? std::to_string(Sm(image.arch).number / 10) : gpu_of(image.arch));
    offer.is_specific &= Sm(image.arch).suffix != '\0';
    offer.is_newer &= Sm(image.arch).number > Sm(gpu).number;
  }
  return offer;
}

// With -rdc, the device linker's output has no PTX. The driver then links the PTX of the relocatable containers.
std::vector<Offer> offers_of(const Binary& binary, std::string_view gpu, const GpuTable& table) {
  std::vector<Offer> linked;
  std::vector<Offer> relocatable;
  for (const GpuContainers& containers : binary.gpu_code) {
    spend(100 * (1 + containers.images.size()));
    if (!has_kernels(containers)) continue;
    Offer offer = offer_of(containers, gpu, table);
    if (!offer.families.empty()) (containers.is_relocatable ? relocatable : linked).push_back(std::move(offer));
  }
  if (linked.empty()) return relocatable;
  if (relocatable.empty() || !std::ranges::all_of(relocatable, &Offer::has_jit)) return linked;
  for (Offer& offer : linked) {
    const bool has_ptx = std::ranges::contains(offer.containers->images, GpuImage::Kind::ptx, &GpuImage::kind);
    if (!has_ptx) offer.support = std::max(offer.support, Support::jit);
  }
  return linked;
}

}  // namespace

GpuVendor vendor_of(std::string_view name) {
  if (name.starts_with("sm_")) return GpuVendor::nvidia;
  return name.starts_with("gfx") || name.starts_with("amdgcn") ? GpuVendor::amd : GpuVendor::none;
}

std::string gpu_of(std::string_view arch) {
  if (vendor_of(arch) == GpuVendor::nvidia) return text("sm_{}", Sm(arch).number);
  return std::string(arch.substr(0, arch.find(':')));
}

bool is_runnable(const GpuImage& image) {
  return image.kind != GpuImage::Kind::lto && image.kind != GpuImage::Kind::other;
}

// The PTX beside an empty cubin is of the same source.
bool has_kernels(const GpuContainers& containers) {
  const auto is_full_cubin = [](const GpuImage& image) {
    return image.kind == GpuImage::Kind::sass && !image.is_empty;
  };
  return std::ranges::none_of(containers.images, &GpuImage::is_empty) ||
         std::ranges::any_of(containers.images, is_full_cubin);
}

Coverage coverage_of(const Binary& binary, std::string_view gpu, const GpuTable& table) {
  const std::vector<Offer> offers = offers_of(binary, gpu, table);
  bool is_served = false;
  bool has_own_kernels = false;
  std::set<std::string> with_own_kernels;
  for (const Offer& offer : offers) {
    is_served |= offer.support != Support::none;
    if (!offer.is_for_one_family()) continue;
    has_own_kernels |= offer.support == Support::native;
    with_own_kernels.insert(*offer.families.begin());
  }
  // Like cuBLAS, the library has separate kernels for each family and chooses among them itself.
  constexpr size_t families_of_a_dispatcher = 3;
  const bool dispatches = with_own_kernels.size() >= families_of_a_dispatcher;

  Coverage coverage{.support = Support::native,
                    .may_be_meant = true,
                    .is_specific = std::ranges::all_of(offers, &Offer::is_specific)};
  for (const Offer& offer : offers) {
    if (offer.support == Support::none) {
      const bool is_for_others = offer.is_for_one_family() && (offer.is_newer || (dispatches && has_own_kernels));
      if (is_served && (offer.is_specific || is_for_others)) continue;
      coverage.lacking.push_back(offer.containers);
      coverage.may_be_meant &= offer.is_newer || dispatches || (offer.is_for_one_family() && has_own_kernels);
    }
    coverage.containers += offer.containers->count;
    coverage.support = std::min(coverage.support, std::max(offer.support, Support::partial));
  }
  if (!is_served) coverage.support = Support::none;
  return coverage;
}

}  // namespace wheelgate
