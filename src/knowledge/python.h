#pragma once

// The tables about CPython, its standard library and NumPy.

#include <map>
#include <unordered_map>

#include <set>
#include "knowledge/row.h"
#include "model/python_targets.h"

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

struct PythonExportsTable {
  static constexpr std::string_view name = "python-exports";
  static PythonExportsTable decode(Row& row);

  // Each group of symbols has the versions that export it, oldest first.
  std::vector<std::vector<DottedVersion>> groups;
  std::unordered_map<std::string_view, size_t> group_of;
  std::set<DottedVersion> versions;  // all that the table describes
};

struct NumpyTable {
  static constexpr std::string_view name = "numpy";
  static NumpyTable decode(Row& row);

  std::map<DottedVersion, DottedVersion> first_release;  // by Python
};

struct PythonModulesTable {
  static constexpr std::string_view name = "python-modules";
  static PythonModulesTable decode(Row& row);

  // In minor versions of Python 3.
  struct Lifetime {
    int added = 0;
    int removed = last_python_minor + 1;
  };

  NameSet standard;
  NameSet builtins;
  uint64_t newest = 0;
  // Both by dotted name, and only for what came or went.
  std::unordered_map<std::string_view, Lifetime> lifetimes;
  std::unordered_map<std::string_view, int> subscriptable;

  // Where a module or name is there, if its parent is.
  PythonTargets targets_of(std::string_view dotted) const;
};

struct ImportNamesTable {
  static constexpr std::string_view name = "import-names";
  static ImportNamesTable decode(Row& row);

  Filter not_imported;
  Filter integrations;
  Filter generated;
  NameSet backported;
  NameSet preinstalled;
  NameSet brought_by_tools;
  std::map<std::string, std::vector<std::string_view>, std::less<>> provides;  // by project
};

}  // namespace wheelgate
