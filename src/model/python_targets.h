#pragma once

#include <algorithm>
#include <cstdint>

namespace wheelgate {

// The systems that Python code commonly tells apart. Nothing is assumed about what `sys.platform` is on the others.
enum class PythonSystem { linux_kernel, macos, windows, other };

// A set of targets, where a target is a minor version of Python 3 on one system. Each system has 16 bits.
using PythonTargets = uint64_t;

constexpr int first_python_minor = 6;
constexpr int last_python_minor = 21;
constexpr PythonTargets all_targets = ~PythonTargets{0};

// Python 3.`minor` and later, on every system.
constexpr PythonTargets pythons_since(int minor) {
  const int skipped = std::clamp(minor, first_python_minor, last_python_minor + 1) - first_python_minor;
  return ((PythonTargets{0xFFFF} << skipped) & 0xFFFF) * 0x0001'0001'0001'0001;
}
constexpr PythonTargets pythons_before(int minor) { return ~pythons_since(minor); }
constexpr PythonTargets python_targets(int minor) { return pythons_since(minor) & pythons_before(minor + 1); }
constexpr PythonTargets system_targets(PythonSystem system) {
  return PythonTargets{0xFFFF} << (16 * static_cast<int>(system));
}

}  // namespace wheelgate
