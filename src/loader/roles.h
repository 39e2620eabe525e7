#pragma once

// Why a binary gets loaded, which decides who is hurt when it does not load.

#include <string_view>

#include <optional>
#include "loader/process.h"
#include "loader/python_hints.h"
#include "model/mitigation.h"

namespace wheelgate {

// In the order in which they are walked.
enum class Role {
  program,
  module,  // a Python extension
  opened,  // a library that Python code names to ctypes
  library,
  foreign,  // for another system or machine than the package's, so never loaded
};

struct Purpose {
  Role role = Role::foreign;
  // Why users can do without it, if they can.
  std::optional<Mitigation> mitigation;
};

// One for each of `objects`. The packages of `layout` other than `audited` are only there to provide.
std::vector<Purpose> purposes_of(const std::vector<Object>& objects, const Layout& layout, const Package& audited,
                                 const PythonHints& hints, const TestData& test_data);

// "_core" for _core.cpython-312-darwin.so and for _core/__init__.so.
std::string_view module_name(const Object& object);

}  // namespace wheelgate
