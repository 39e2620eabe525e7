#pragma once

#include <optional>
#include <string_view>

namespace wheelgate {

// CPython as a shared library: libpython3.13t.so.1.0, Python.framework/Versions/3.12/Python, python312.dll.
struct PythonLibrary {
  std::optional<int> minor;  // absent for the stable ABI's python3.dll and libpython3.so
  bool is_free_threaded = false;
};

// Nothing if `name`, as a binary lists it, is some other library.
std::optional<PythonLibrary> python_library(std::string_view name);

}  // namespace wheelgate
