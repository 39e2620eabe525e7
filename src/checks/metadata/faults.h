#pragma once

#include "facts/fact.h"

namespace wheelgate {

// Adds faults about one file. A fault is serious if an installer refuses the package, or its users get hurt.
struct Faults {
  Sink& sink;
  std::string file;

  void add(std::optional<Mitigation> mitigation, std::string value, std::string detail) const {
    sink.add({.text = std::move(value), .file = file, .mitigation = mitigation, .detail = std::move(detail)});
  }
  void serious(std::string value, std::string detail) const { add(std::nullopt, std::move(value), std::move(detail)); }
  void mild(std::string value, std::string detail) const {
    add(Mitigation::installs_anyway, std::move(value), std::move(detail));
  }
};

}  // namespace wheelgate
