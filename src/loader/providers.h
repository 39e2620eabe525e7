#pragma once

// Who supplies a library that is not among the inputs, by the tables libraries, system-libraries, windows-libraries and
// manylinux.

#include "analysis/dependencies.h"
#include "knowledge/libraries.h"
#include "loader/process.h"

namespace wheelgate {

class Providers {
 public:
  // `platform` is the oldest that the package claims.
  Providers(const Knowledge& knowledge, Platform platform, const Dependencies& dependencies, bool is_image);

  // Whether every system that the package claims has it, or every Python.
  bool is_system(std::string_view name, Loader loader) const;
  // Whether macOS has the file in a folder that an LC_RPATH names, and whether dyld finds it without one.
  bool is_in_system_folder(std::string_view folder, std::string_view file) const;
  bool is_fallback(const Binary& requester, std::string_view name) const;
  bool is_driver(std::string_view name) const { return holds(libraries().drivers, name); }
  bool is_preloaded(std::string_view name) const { return holds(libraries().preloaded, name); }
  // Whether it is not promised, but is the system's to supply, as a desktop's libraries are.
  bool is_customary(std::string_view name) const;

  // A dependency that is not among the inputs, and that the table lists the library for; else null.
  const Dependencies::value_type* declared_provider(std::string_view name) const;
  // The packages that the table lists the library for.
  std::vector<std::string> known_providers(std::string_view name) const;
  // Whether the table says that one package exists to bring the other, so that requiring the first is enough.
  bool brings(const std::string& package, const std::string& other) const;
  // The dependencies that are not among the inputs, and whose libraries the table does not list.
  const std::vector<std::string>& unknown_dependencies() const { return unknown_; }

 private:
  static bool holds(const NameSet& set, std::string_view name);
  const LibrariesTable& libraries() const { return knowledge_.get<LibrariesTable>(); }
  const ProjectLibraries& projects() const { return platform_.is_conda ? libraries().conda : libraries().wheel; }
  std::vector<const NameSet*> libraries_of(const std::string& package) const;

  const Knowledge& knowledge_;
  Platform platform_;
  bool is_image_;
  std::vector<std::pair<const Dependencies::value_type*, std::vector<const NameSet*>>> declared_;
  std::vector<std::string> unknown_;
};

}  // namespace wheelgate
