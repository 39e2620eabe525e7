#pragma once

// The tables about CPython, its standard library and NumPy.

#include <map>
#include <unordered_map>

#include "knowledge/row.h"

namespace wheelgate {

// For each symbol, the first release that has it.
using SymbolReleases = std::unordered_map<std::string_view, DottedVersion>;

// From a table that lists symbols by release.
SymbolReleases symbols_by_release(Row& row);

struct StableAbiTable {
  static constexpr std::string_view name = "stable-abi";
  static StableAbiTable decode(Row& row);

  SymbolReleases added;
  int newest_minor = 0;  // of Python 3
};

struct EarlyExportsTable {
  static constexpr std::string_view name = "early-exports";
  static EarlyExportsTable decode(Row& row);

  SymbolReleases since;
};

struct NumpyTable {
  static constexpr std::string_view name = "numpy";
  static NumpyTable decode(Row& row);

  std::map<DottedVersion, DottedVersion> first_release;  // by Python
};

struct PythonModulesTable {
  static constexpr std::string_view name = "python-modules";
  static PythonModulesTable decode(Row& row);

  NameSet standard;
  uint64_t newest = 0;
  // By the minor version of Python 3.
  std::map<uint64_t, std::vector<std::string_view>> added, removed;
};

struct ImportNamesTable {
  static constexpr std::string_view name = "import-names";
  static ImportNamesTable decode(Row& row);

  Filter not_imported;
  std::map<std::string, std::vector<std::string_view>, std::less<>> provides;  // by project
};

}  // namespace wheelgate
