#pragma once

// Why a binary gets loaded, which decides who is hurt when it does not load.

#include "analysis/roles.h"
#include "loader/process.h"
#include "loader/python_hints.h"

namespace wheelgate {

struct Purpose {
  Role role = Role::library;
  bool is_opened = false;   // a library that Python code names to ctypes
  bool is_foreign = false;  // for another system, machine or Python than the package's, so never loaded
  // Why users can do without it, if they can.
  std::optional<Mitigation> mitigation;

  bool is_loaded_by_python() const { return role == Role::module || is_opened; }
  bool is_plain_library() const { return role == Role::library && !is_opened; }
};

// One for each of `objects`. The packages of `layout` other than the analysed one are only there to provide.
std::vector<Purpose> purposes_of(const Analysis& analysis, const std::vector<Object>& objects, const Layout& layout,
                                 const PythonHints& hints);

}  // namespace wheelgate
