#pragma once

// The tables that say who supplies a library that is not in the package.

#include <map>

#include "knowledge/python.h"
#include "knowledge/row.h"

namespace wheelgate {

using NamedSets = std::vector<std::pair<std::string, NameSet>>;

// Each list is by project.
struct ProjectLibraries {
  NamedSets provides;  // libraries that are there to be linked
  NamedSets brings;    // other projects
  NamedSets bundles;   // libraries that the project loads for itself
};

struct LibrariesTable {
  static constexpr std::string_view name = "libraries";
  static LibrariesTable decode(Row& row);

  NameSet openmp;
  NameSet purelib;
  NameSet implied;
  NameSet common_words;
  NameSet drivers;
  NameSet preloaded;
  std::vector<std::pair<Pattern, std::vector<Pattern>>> opens;
  ProjectLibraries wheel, conda;
};

struct SystemLibrariesTable {
  static constexpr std::string_view name = "system-libraries";
  static SystemLibrariesTable decode(Row& row);

  NameSet python;
  NameSet musl;
  NameSet macos;
  NameSet macos_fallback;
  NameSet windows;
  NameSet customary;
  NameSet process_symbols;
  NameSet framework_symbols;
  NameSet glibc;
  std::map<DottedVersion, NameSet> android;          // by the API level that added them
  std::vector<std::pair<Pattern, NameSet>> symbols;  // by library
};

struct WindowsLibrariesTable {
  static constexpr std::string_view name = "windows-libraries";
  static WindowsLibrariesTable decode(Row& row);

  NameSet dlls;
};

struct LibcSymbolsTable {
  static constexpr std::string_view name = "libc-symbols";
  static LibcSymbolsTable decode(Row& row);

  // Where glibc has a symbol that libc.so.6 lacks, or once lacked.
  struct Elsewhere {
    std::string_view library;
    DottedVersion until;  // empty if it is still there
  };

  NameSet symbols;
  NameSet musl;
  SymbolReleases glibc;
  std::unordered_map<std::string_view, Elsewhere> elsewhere;
};

}  // namespace wheelgate
