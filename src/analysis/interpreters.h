#pragma once

// The Pythons that an installer accepts a package for.

#include "analysis/analysis.h"

namespace wheelgate {

struct Interpreter {
  // How the package came to claim it.
  enum class Basis { exact_abi, exact_version, stable_abi, any_python };

  std::string implementation = "cp";  // or "pp"
  int major = 3;
  int minor = 0;
  std::string flags;  // of the ABI: "t", "m", "mu", "d"; for PyPy, "pp73"
  Basis basis = Basis::exact_abi;

  DottedVersion version() const { return {static_cast<uint64_t>(major), static_cast<uint64_t>(minor)}; }
  std::string title() const;  // "CPython 3.14t"
  bool is_free_threaded() const { return flags.contains('t'); }
  bool is_before(int minor_of_3) const { return major < 3 || minor < minor_of_3; }
};

// An open claim, such as abi3 or py3, gives one for each version that Requires-Python admits, up to the newest that
// the stable ABI's table knows. Oldest first. Implementations other than CPython and PyPy are left out.
const std::vector<Interpreter>& interpreters_of(const Analysis& analysis);

}  // namespace wheelgate
