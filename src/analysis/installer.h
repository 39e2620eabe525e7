#pragma once

// Which files an installer would take, by the compatibility tags of PEP 425, 600 and 656.

#include <tuple>

#include "knowledge/linux.h"
#include "model/index.h"

namespace wheelgate {

// Whether a Linux system installs a wheel with some platform tag, worst first. The machine is not looked at.
enum class TagFit { other_system, too_new, needs_newer_pip, taken };
TagFit fit_of(const Platform& platform, const TargetSystem& system);

// The platform of the newest tag that a system takes on that machine.
Platform platform_on(const TargetSystem& system, std::string_view machine);

// pip or conda on one machine.
struct Installer {
  Platform platform;  // for one machine; its floor is not looked at
  PythonTag python;   // with the flag "t" if it is free-threaded; unused for conda
  std::string abi;    // empty for the usual one of that Python
  // Without one, the system is as new as any file needs.
  const TargetSystem* system = nullptr;
  bool has_stock_pip = false;     // the system's own, which may not know newer tags
  std::optional<uint64_t> patch;  // of the Python; without one, any release of its series

  // "Linux x86_64" or "Ubuntu 20.04 x86_64", and "3.12" or "pp3.10".
  std::string place() const;
  std::string python_name() const;
  Environment environment() const;

  // `wheel` is anything with the lists `pythons` and `abis`.
  bool takes_python(const auto& wheel) const { return takes_python(wheel.pythons, wheel.abis); }
  bool takes_python(std::span<const std::string> pythons, std::span<const std::string> abis) const;
  // Nothing if one of its platforms will do. Else the reason, which is empty if it is for other machines altogether.
  std::optional<std::string> refuses_platform(const WheelName& wheel) const;
  // How early the wheel's best tag comes in pip's list, so that more is better. Nothing if the list has none of them.
  using Preference = std::tuple<bool, int, DottedVersion>;
  std::optional<Preference> preference(const WheelName& wheel) const;
  // Like installers, this ignores a Requires-Python that is not valid.
  bool meets(std::string_view requires_python) const;
  // By what the index lists. Any sdist will do, since it can be built.
  bool takes(const IndexFile& file) const;
};

}  // namespace wheelgate
