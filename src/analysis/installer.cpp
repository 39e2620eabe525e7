#include "analysis/installer.h"

#include "analysis/tag_validity.h"
#include "model/version_range.h"

namespace wheelgate {
namespace {

bool is_free_threaded(const Installer& installer) { return installer.python.flags.contains('t'); }

bool takes_tags(const Installer& installer, const PythonTag& tag, const std::string& written_abi) {
  const PythonTag& own = installer.python;
  const AbiTag abi = parse_abi_tag(written_abi);
  if (tag.major != own.major) return false;
  if (tag.implementation == "py") return abi.kind == AbiTag::Kind::none && tag.minor <= own.minor;
  if (tag.implementation != own.implementation) return false;
  if (abi.kind == AbiTag::Kind::none) return !tag.minor || tag.minor == own.minor;
  if (abi.is_free_threaded != is_free_threaded(installer)) return false;
  if (abi.kind == AbiTag::Kind::stable) return tag.minor <= own.minor;
  return tag.minor == own.minor && (installer.abi.empty() ? !abi.is_debug : written_abi == installer.abi);
}

// As the table `systems` names it: "manylinux2014", "manylinux_x_y".
std::string tag_family(const Platform& platform) {
  const std::string family = platform.tag.substr(0, platform.tag.find('_'));
  return is_digit(family.back()) ? family : family + "_x_y";
}

bool is_same_kind(const Platform& own, const Platform& other) {
  if (own.os != other.os || own.is_simulator != other.is_simulator) return false;
  if (own.os == Os::other) return own.tag == other.tag;
  if (own.machines.empty()) return own.architecture == other.architecture;
  const bool has_same_libc = other.libc == Libc::unstated || (own.libc == Libc::musl) == (other.libc == Libc::musl);
  return has_same_libc && std::ranges::contains(other.machines, own.machines.front());
}

// Nothing if the platform will do. Else the reason, which is empty if it is for another machine altogether.
std::optional<std::string> refusal_of(const Installer& installer, const Platform& other) {
  if (other.os == Os::any) return std::nullopt;
  if (!is_same_kind(installer.platform, other)) return "";
  const TargetSystem* system = installer.system;
  if (system == nullptr) return std::nullopt;
  const TagFit fit = fit_of(other, *system);
  if (fit == TagFit::too_new) return text("{} needs more than {} {}", other.tag, system->libc, system->libc_version);
  if (installer.has_stock_pip && fit == TagFit::needs_newer_pip) {
    return text("pip {} does not know the tag {}", system->pip, other.tag);
  }
  return std::nullopt;
}

// For Python 3.12, pip's order is cp312-cp312, cp312-abi3, cp312-none, cp311-abi3 and down, py312, py3, py311 and down.
int python_preference(const PythonTag& own, const PythonTag& tag, const std::string& abi) {
  const int minor = own.minor.value_or(0);
  if (tag.implementation == "py") return tag.minor ? 2 * *tag.minor : 2 * minor - 1;
  return 10'000 + (tag.minor == own.minor ? minor + static_cast<int>(parse_abi_tag(abi).kind) : tag.minor.value_or(0));
}

}  // namespace

Platform platform_on(const TargetSystem& system, std::string_view machine) {
  return parse_platform(text("{}_{}_{}_{}", system.libc == Libc::musl ? "musllinux" : "manylinux",
                             system.libc_version[0], system.libc_version[1], machine));
}

TagFit fit_of(const Platform& platform, const TargetSystem& system) {
  if (platform.os != Os::gnu_linux) return TagFit::other_system;
  if (platform.libc == Libc::unstated) return TagFit::taken;
  if (platform.libc != system.libc) return TagFit::other_system;
  if (platform.floor > system.libc_version) return TagFit::too_new;
  const bool is_known =
      platform.is_conda || system.pip_tags.empty() || std::ranges::contains(system.pip_tags, tag_family(platform));
  return is_known ? TagFit::taken : TagFit::needs_newer_pip;
}

bool Installer::meets(std::string_view requires_python) const {
  const VersionRange range = parse_python_range(requires_python);
  const auto major = static_cast<uint64_t>(python.major);
  const auto minor = static_cast<uint64_t>(python.minor.value_or(0));
  return patch ? range.contains({major, minor, *patch}) : range.has_series({major, minor});
}

std::string Installer::place() const {
  const std::string machine =
      platform.machines.empty() ? platform.architecture : std::string(to_string(platform.machines.front()));
  if (system != nullptr) return text("{} {}", system->title, machine);
  if (platform.is_conda || platform.os == Os::other) return platform.tag;
  return text("{} {}", platform.libc == Libc::musl ? "musllinux" : platform.model().name, machine);
}

std::string Installer::python_name() const {
  if (platform.is_conda) return "";
  return text("{}{}.{}{}", python.implementation == "cp" ? "" : python.implementation, python.major,
              python.minor.value_or(0), is_free_threaded(*this) ? "t" : "");
}

Environment Installer::environment() const {
  Environment environment =
      marker_environment(platform, text("{}{}{}", python.implementation, python.major, python.minor.value_or(0)));
  if (patch) environment["python_full_version"] = text("{}.{}", environment["python_version"], *patch);
  // Markers about the kernel single out special ones, such as Tegra's or WSL's. A container may run on any kernel.
  if (system != nullptr) environment.insert({{"platform_release", "6.1.0"}, {"platform_version", "#1 SMP"}});
  return environment;
}

bool Installer::takes_python(std::span<const std::string> pythons, std::span<const std::string> abis) const {
  return std::ranges::any_of(pythons, [&](const std::string& name) {
    const auto tag = parse_python_tag(name);
    return tag && std::ranges::any_of(abis, [&](const auto& other) { return takes_tags(*this, *tag, other); });
  });
}

std::optional<std::string> Installer::refuses_platform(const WheelName& wheel) const {
  std::string reason;
  for (const Platform& other : parse_platforms(wheel.platforms)) {
    const std::optional<std::string> refusal = refusal_of(*this, other);
    if (!refusal) return std::nullopt;
    if (!refusal->empty()) reason = *refusal;
  }
  return reason;
}

std::optional<Installer::Preference> Installer::preference(const WheelName& wheel) const {
  std::optional<Preference> best;
  if (!wheel.variant.empty() || !takes_python(wheel)) return best;
  for (const Tag& tag : expand_tags(wheel.pythons, wheel.abis, wheel.platforms)) {
    const std::optional<PythonTag> tagged = parse_python_tag(tag.python);
    const Platform other = parse_platform(tag.platform);
    if (!tagged || !takes_tags(*this, *tagged, tag.abi) || refusal_of(*this, other) || tag_fault(tag)) continue;
    const Preference one{other.os != Os::any, python_preference(python, *tagged, tag.abi), other.floor};
    best = std::max(best, std::optional(one));
  }
  return best;
}

bool Installer::takes(const IndexFile& file) const {
  if (file.conda) return file.conda->subdir == platform.tag || file.conda->subdir == "noarch";
  if (file.wheel && (!preference(*file.wheel) || wheel_name_fault(file.file))) return false;
  return meets(file.requires_python);
}

}  // namespace wheelgate
