#pragma once

#include "facts/fact.h"

namespace wheelgate {

// Adds faults about one file. A fault is serious if an installer refuses the package, or its users get hurt.
struct Faults {
  Sink& sink;
  std::string file;
  // Installers see what the build makes of an sdist's metadata, so nothing is said of who refuses that.
  bool names_refusers = true;
  std::vector<Attribute> attributes;

  // The same, for faults that have these attributes.
  Faults with(std::vector<Attribute> given) const { return {sink, file, names_refusers, std::move(given)}; }
  Faults because(const char* cause) const { return with({{"cause", cause}}); }

  void add(std::optional<Mitigation> mitigation, std::string value, std::string detail) const {
    sink.add({.text = std::move(value),
              .file = file,
              .mitigation = mitigation,
              .attributes = attributes,
              .detail = std::move(detail)});
  }
  void serious(std::string value, std::string detail) const { add(std::nullopt, std::move(value), std::move(detail)); }
  void mild(std::string value, std::string detail) const {
    add(Mitigation::installs_anyway, std::move(value), std::move(detail));
  }
  // `who` is as tests/differential/test_installers.py finds it: "uv", "pip and uv". It may be empty.
  void refused(std::string_view who, std::string value, std::string detail) const {
    if (names_refusers && !who.empty())
      detail += text("; {} {} the package", who, who.contains(" and ") ? "refuse" : "refuses");
    serious(std::move(value), std::move(detail));
  }
};

inline Faults faults_in(const Package& package, std::string file, Sink& sink) {
  return {sink, std::move(file), package.format != PackageFormat::sdist};
}

// Why a file of metadata has no parsed form.
inline std::string why_absent(const Package& package, const std::string& path) {
  const Member* member = package.find(path);
  if (member == nullptr) return "is missing";
  return member->problem ? "cannot be read: " + member->problem->message : "cannot be read";
}

// For Faults::refused.
constexpr std::string_view pip_or_uv(bool pip, bool uv) {
  if (pip && uv) return "pip and uv";
  if (pip) return "pip";
  return uv ? "uv" : "";
}

}  // namespace wheelgate
