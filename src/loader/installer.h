#pragma once

// Which files an installer would take on one machine.

#include <optional>
#include <string>
#include <string_view>

#include "loader/systems.h"
#include "model/index.h"
#include "model/platform.h"

namespace wheelgate {

struct Installer {
  Platform platform;  // for one machine; its floor is not looked at
  PythonTag python;   // unused for conda
  std::string abi;    // empty for the usual one of that Python
  // Without one, the system is as new as any file needs.
  const TargetSystem* system = nullptr;
  bool has_stock_pip = false;  // the system's own, which may not know newer tags

  // "Linux x86_64" or "Ubuntu 20.04 x86_64", and "3.12" or "pp3.10".
  std::string place() const;
  std::string python_name() const;
  Environment environment() const;

  bool takes_python(const WheelName& wheel) const;
  // Nothing if one of its platforms will do. Else the reason, which is empty if it is for other machines altogether.
  std::optional<std::string> refuses_platform(const WheelName& wheel) const;
  // Like installers, this ignores a Requires-Python that is not valid.
  bool meets(std::string_view requires_python) const;
  // By what the index lists. Any sdist will do, since it can be built.
  bool takes(const IndexFile& file) const;
};

}  // namespace wheelgate
