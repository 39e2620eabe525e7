// The builds of one release that differ in a GPU component or a bundled library.

#include <algorithm>
#include <tuple>

#include "analysis/components.h"
#include "facts/release.h"

namespace wheelgate {
namespace {

// What the code was built against, or else the copy that it carries; empty if it has neither.
std::string version_in(const ReleasePackage& package, std::string_view fact) {
  const auto rank = [](const Value& value) {
    return std::tuple(value.attribute("by") != "nccl", value.attribute("how") != "embedded", DottedVersion(value.text));
  };
  const std::span<const Value> values = package.values(fact);
  return values.empty() ? "" : std::ranges::max_element(values, {}, rank)->text;
}

// "CUDA 12.1" or "ROCm 6.2"; empty if it is not known.
std::string toolkit_of(const ReleasePackage& package) {
  for (const auto& [name, fact] : {std::pair{"ROCm", "rocm-version"}, {"CUDA", "cuda-version"}}) {
    const DottedVersion numbers = DottedVersion(version_in(package, fact));
    if (numbers.size() > 1) return text("{} {}.{}", name, numbers[0], numbers[1]);
  }
  return "";
}

// The toolkit that the file's name promises: "cu121" for +cu121, and for a conda build such as cuda121_mkl_0.
std::string label_of(const ReleasePackage& package) {
  static const Pattern label(R"(re:[-+_.](cu|rocm)(?:da)?(\d[\d.]*\d))");
  const auto found = label.captures(package.identity.file);
  return found.empty() ? "" : replace_all(join(found.back(), ""), ".", "");
}

struct Build {
  const ReleasePackage* package = nullptr;
  std::string version;
  std::string label;
  std::string toolkit;
};

bool differ(const Build& a, const Build& b) {
  return DottedVersion(a.version).first_difference(DottedVersion(b.version)).has_value();
}

bool are_for_one_toolkit(const Build& a, const Build& b) {
  if (!a.toolkit.empty() && !b.toolkit.empty()) return a.toolkit == b.toolkit;
  return a.label.empty() || b.label.empty() || a.label == b.label;
}

// Only the name tells whether two builds were meant to have the same toolkit. With no label, each platform of a
// wheel has its own, and conda's builds are told apart by a hash.
bool are_named_alike(const Build& a, const Build& b) {
  const Identity& one = a.package->identity;
  const Identity& other = b.package->identity;
  if (!a.label.empty() || !b.label.empty()) return a.label == b.label;
  return one.format == PackageFormat::wheel && one.platforms == other.platforms && one.version == other.version;
}

Value skew(std::string_view name, std::vector<Build> builds, std::optional<Mitigation> mitigation) {
  std::ranges::stable_sort(builds, {}, [](const Build& build) { return DottedVersion(build.version); });
  std::vector<std::string> versions;
  size_t width = 0;
  for (const Build& build : builds) {
    if (!std::ranges::contains(versions, build.version)) versions.push_back(build.version);
    width = std::max(width, build.version.size());
  }
  Value value{.text = std::string(name), .mitigation = mitigation, .detail = join(versions, ", ")};
  for (const Build& build : builds) {
    value.notes.push_back(text("{:{}}  {}", build.version, width, build.package->identity.file));
  }
  return value;
}

struct GpuPart {
  std::string_view name;
  std::string_view fact;
  bool is_toolkit = false;
};

// False if no two packages have the component.
bool compare_builds(const ReleaseContext& release, const GpuPart& component, Sink& sink) {
  std::vector<Build> builds;
  for (const ReleasePackage& package : release.packages) {
    // RCCL is numbered like NCCL, but released apart from it.
    const bool is_amd = toolkit_of(package).starts_with("ROCm") || label_of(package).starts_with("rocm") ||
                        !package.values("rccl-version").empty();
    if (component.fact == "nccl-version" && is_amd != (component.name == "RCCL")) continue;
    const std::string version = version_in(package, component.fact);
    if (!version.empty()) builds.push_back({&package, version, label_of(package), toolkit_of(package)});
  }
  bool has_skew = false;
  bool is_certain = false;
  for (const Build& a : builds) {
    for (const Build& b : builds) {
      if (!differ(a, b)) continue;
      is_certain |= component.is_toolkit ? are_named_alike(a, b) : are_for_one_toolkit(a, b);
      // RCCL comes with ROCm, while NVIDIA builds each NCCL and cuDNN for several CUDA versions.
      has_skew |= !component.is_toolkit && component.name != "RCCL";
    }
  }
  if (has_skew || is_certain) sink.add(skew(component.name, builds, only_if(!is_certain, Mitigation::other_toolkit)));
  return builds.size() > 1;
}

// Each build has one version of a library: its oldest copy, which lacks the most fixes. Runtimes and what was copied
// from a distribution follow the build machine, and differ between platforms on purpose.
bool compare_libraries(const ReleaseContext& release, Sink& sink) {
  std::map<std::string_view, std::vector<Build>> by_name;
  for (const ReleasePackage& package : release.packages) {
    for (const Value& value : package.values("component")) {
      const std::string version(value.attribute("version"));
      if (value.attribute("kind") != "library" || version.empty() || version.contains('-')) continue;
      std::vector<Build>& builds = by_name[value.attribute("name")];
      if (builds.empty() || builds.back().package != &package) builds.push_back({&package, version});
      if (compare_naturally(version, builds.back().version) < 0) builds.back().version = version;
    }
  }
  bool has_compared = false;
  for (const auto& [name, builds] : by_name) {
    has_compared |= builds.size() > 1;
    const std::string& fullest =
        std::ranges::max_element(builds, {}, [](const Build& one) { return one.version.size(); })->version;
    if (!std::ranges::all_of(builds, [&](const Build& one) { return may_be_one_release(one.version, fullest); }))
      sink.add(skew(name, builds, Mitigation::own_copy));
  }
  return has_compared;
}

std::optional<SkipReason> skews(const ReleaseContext& release, Sink& sink) {
  constexpr std::array components{GpuPart{"NCCL", "nccl-version"}, GpuPart{"RCCL", "nccl-version"},
                                  GpuPart{"cuDNN", "cudnn-version"}, GpuPart{"CUDA", "cuda-version", true},
                                  GpuPart{"ROCm", "rocm-version", true}};
  bool has_compared = compare_libraries(release, sink);
  for (const GpuPart& component : components) has_compared |= compare_builds(release, component, sink);
  return has_compared ? std::nullopt : std::optional(not_applicable("no two packages with the same component"));
}

const RegisterFacts component_version_skew_facts{
    {.name = "component-version-skew",
     .summary = "Each of NCCL, RCCL, cuDNN, CUDA, ROCm and the bundled libraries whose version differs between the "
                "packages of a release. "
                "`harm` is certain for a GPU component within one toolkit, and else possible.",
     .attributes = {"harm"},
     .uses = {"nccl-version", "rccl-version", "cudnn-version", "cuda-version", "rocm-version", "component"},
     .optional_uses = {"component"},
     .of_release = skews},
};

}  // namespace

}  // namespace wheelgate
