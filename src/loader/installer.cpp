#include "loader/installer.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "model/specifier.h"

namespace wheelgate {
namespace {

bool is_free_threaded(const Installer& installer) {
  return installer.abi.starts_with("cp") && installer.abi.ends_with('t');
}

bool takes_tags(const Installer& installer, const PythonTag& tag, const std::string& abi) {
  const PythonTag& own = installer.python;
  if (tag.major != own.major) return false;
  if (tag.implementation == "py") return abi == "none" && tag.minor <= own.minor;
  if (tag.implementation != own.implementation) return false;
  if (abi == "none") return !tag.minor || tag.minor == own.minor;
  if (abi == "abi3" || abi == "abi3t") return tag.minor <= own.minor && is_free_threaded(installer) == (abi == "abi3t");
  if (tag.minor != own.minor) return false;
  if (!installer.abi.empty()) return abi == installer.abi;
  const auto flagged = parse_python_tag(abi);
  return own.implementation != "cp" || (flagged && flagged->flags.find_first_of("td") == std::string::npos);
}

bool is_same_kind(const Platform& own, const Platform& other) {
  if (own.os != other.os || own.is_simulator != other.is_simulator) return false;
  if (own.os == Os::other) return own.tag == other.tag;
  if (own.machines.empty()) return own.architecture == other.architecture;
  const bool has_same_libc = other.libc == Libc::unstated || (own.libc == Libc::musl) == (other.libc == Libc::musl);
  return has_same_libc && std::ranges::contains(other.machines, own.machines.front());
}

}  // namespace

std::string Installer::place() const {
  const std::string machine = platform.machines.empty() ? platform.architecture : platform.machines.front();
  if (system != nullptr) return text("{} {}", system->title, machine);
  if (platform.is_conda || platform.os == Os::other) return platform.tag;
  return text("{} {}", platform.libc == Libc::musl ? "musllinux" : to_string(platform.os), machine);
}

std::string Installer::python_name() const {
  if (platform.is_conda) return "";
  return text("{}{}.{}{}", python.implementation == "cp" ? "" : python.implementation, python.major,
              python.minor.value_or(0), is_free_threaded(*this) ? "t" : "");
}

Environment Installer::environment() const {
  return marker_environment(platform, text("{}{}{}", python.implementation, python.major, python.minor.value_or(0)));
}

bool Installer::takes_python(const WheelName& wheel) const {
  return std::ranges::any_of(wheel.pythons, [&](const std::string& name) {
    const auto tag = parse_python_tag(name);
    return tag && std::ranges::any_of(wheel.abis, [&](const auto& other) { return takes_tags(*this, *tag, other); });
  });
}

std::optional<std::string> Installer::refuses_platform(const WheelName& wheel) const {
  std::string reason;
  for (const Platform& other : parse_platforms(wheel.platforms)) {
    if (other.os == Os::any) return std::nullopt;
    if (!is_same_kind(platform, other)) continue;
    if (system == nullptr || other.libc == Libc::unstated) return std::nullopt;
    if (compare_naturally(other.floor, system->libc_version) > 0) {
      reason = text("{} needs more than {} {}", other.tag, system->libc, system->libc_version);
    } else if (has_stock_pip && !std::ranges::contains(system->pip_tags, tag_family(other))) {
      reason = text("pip {} does not know the tag {}", system->pip, other.tag);
    } else {
      return std::nullopt;
    }
  }
  return reason;
}

bool Installer::meets(std::string_view requires_python) const {
  try {
    const SpecifierSet wanted = parse_specifiers(requires_python);
    // The first patch release, or a late one.
    return std::ranges::any_of(std::array{0, 99}, [&](int patch) {
      return wanted.contains(*parse_version(text("{}.{}.{}", python.major, python.minor.value_or(0), patch)));
    });
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::limit) throw;
    return true;
  }
}

bool Installer::takes(const IndexFile& file) const {
  if (file.conda) return file.conda->subdir == platform.tag || file.conda->subdir == "noarch";
  if (file.wheel && (!takes_python(*file.wheel) || refuses_platform(*file.wheel))) return false;
  return meets(file.requires_python);
}

}  // namespace wheelgate
